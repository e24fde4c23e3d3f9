libtranslator_a_SOURCES += \
	%D%/access.c \
	%D%/build.c \
	%D%/entry_values.c \
	%D%/interfaces.c \
	%D%/lower.c \
	%D%/lvalue.c \
	%D%/lvalue.h \
	%D%/machine.c \
	%D%/names.c \
	%D%/pointees.c \
	%D%/pretty.c \
	%D%/spans.c \
	%D%/values.h \
	%D%/write.c
