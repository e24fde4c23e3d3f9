libhosts_a_SOURCES += \
	%D%/job.c \
	%D%/job.h \
	%D%/launch.c \
	%D%/launch.h \
	%D%/remote.c \
	%D%/remote.h \
	%D%/remote_choice.c \
	%D%/remote_choice.h \
	%D%/runtime.c \
	%D%/runtime.h \
	%D%/service.c \
	%D%/service.h \
	%D%/signing.c \
	%D%/signing.h
