libcommon_a_SOURCES += \
	%D%/libraries.c \
	%D%/libraries.h \
	%D%/linker.c \
	%D%/linker.h \
	%D%/locate.c \
	%D%/locate.h
