libtranslator_a_SOURCES += \
	%D%/provider.c \
	%D%/provider.h \
	%D%/script/phase.c
