libtranslator_a_SOURCES += \
	%D%/access.c \
	%D%/build.c \
	%D%/entry_values.c \
	%D%/lower.c \
	%D%/machine.c \
	%D%/names.c \
	%D%/lvalue.c \
	%D%/lvalue.h \
	%D%/pointees.c \
	%D%/pretty.c \
	%D%/values.h \
	%D%/write.c
