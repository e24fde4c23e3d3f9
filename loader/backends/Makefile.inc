libloader_a_SOURCES += \
	%D%/backends.c \
	%D%/backends.h
