libtranslator_a_SOURCES += \
	%D%/describe.c \
	%D%/passes.c \
	%D%/passes.h
