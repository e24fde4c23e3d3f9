libtranslator_a_SOURCES += \
	%D%/display.c \
	%D%/infer.c \
	%D%/infer.h \
	%D%/settle.c \
	%D%/statistics.c \
	%D%/typing.h \
	%D%/usage.c
