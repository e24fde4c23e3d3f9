libtranslator_a_SOURCES += \
	%D%/arrays.c \
	%D%/bpf.c \
	%D%/bpf.h \
	%D%/compiler.h \
	%D%/errands.c \
	%D%/facts.c \
	%D%/globals.c \
	%D%/groups.c \
	%D%/hooks.c \
	%D%/mains.c \
	%D%/operations.c \
	%D%/records.c \
	%D%/refusals.c \
	%D%/routines.c \
	%D%/tables.c \
	%D%/uprobes.c
