libloader_a_SOURCES += \
	%D%/children.c \
	%D%/children.h \
	%D%/daemon.c \
	%D%/daemon.h \
	%D%/notify.c \
	%D%/notify.h
