libloader_a_SOURCES += \
	%D%/buffers.c \
	%D%/control.c \
	%D%/control.h \
	%D%/detached.c \
	%D%/file.c \
	%D%/module.c \
	%D%/module.h
