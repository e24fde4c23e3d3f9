libtranslator_a_SOURCES += \
	%D%/global.h \
	%D%/limits.c \
	%D%/settings.h \
	%D%/unit.c \
	%D%/unit.h
