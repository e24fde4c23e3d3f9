libloader_a_SOURCES += \
	%D%/bpf.c \
	%D%/bpf.h \
	%D%/desks.c \
	%D%/events.c \
	%D%/functions.c \
	%D%/heap.c \
	%D%/janitor.c \
	%D%/keeper.c \
	%D%/kprobe_events.c \
	%D%/links.c \
	%D%/programs.c \
	%D%/rings.c \
	%D%/run.h \
	%D%/timers.c
