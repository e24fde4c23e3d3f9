libtranslator_a_SOURCES += \
	%D%/diag.c \
	%D%/diag.h \
	%D%/source.c \
	%D%/source.h
