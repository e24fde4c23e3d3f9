libtranslator_a_SOURCES += \
	%D%/host.c \
	%D%/host.h \
	%D%/job.c \
	%D%/job.h \
	%D%/launch.c \
	%D%/remote.c \
	%D%/remote.h \
	%D%/launch.h \
	%D%/service.c \
	%D%/service.h \
	%D%/signing.c \
	%D%/signing.h

bin_PROGRAMS += stap
stap_SOURCES = \
	%D%/doctor.c \
	%D%/doctor.h \
	%D%/flags.c \
	%D%/flags.h \
	%D%/input.c \
	%D%/input.h \
	%D%/main.c \
	%D%/options.c \
	%D%/options.h
stap_LDADD = $(ALL_LIBS)
