libloader_a_SOURCES += \
	%D%/monitor.c \
	%D%/monitor.h \
	%D%/status.c \
	%D%/status.h
