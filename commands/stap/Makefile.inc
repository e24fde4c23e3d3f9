bin_PROGRAMS += stap
stap_SOURCES = \
	%D%/bpftrace.c \
	%D%/bpftrace.h \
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
