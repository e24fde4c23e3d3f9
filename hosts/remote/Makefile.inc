libhosts_a_SOURCES += \
	%D%/builds.c \
	%D%/console.c \
	%D%/console.h \
	%D%/fleet.c \
	%D%/fleet.h \
	%D%/host.c \
	%D%/options.c \
	%D%/outputs.c \
	%D%/questions.c \
	%D%/questions.h \
	%D%/remote.h \
	%D%/sending.c \
	%D%/wire.c \
	%D%/wire.h
