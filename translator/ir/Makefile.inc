libtranslator_a_SOURCES += \
	%D%/check.c \
	%D%/dump.c \
	%D%/ir.c \
	%D%/ir.h \
	%D%/operations.def \
	%D%/sharing.h \
	%D%/simplify.c
