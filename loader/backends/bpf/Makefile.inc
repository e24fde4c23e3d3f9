libloader_a_SOURCES += \
	%D%/bpf.c \
	%D%/bpf.h \
	%D%/desks.c \
	%D%/detached.c \
	%D%/folder.c \
	%D%/functions.c \
	%D%/heap.c \
	%D%/holder.c \
	%D%/janitor.c \
	%D%/keeper.c \
	%D%/links.c \
	%D%/objects.c \
	%D%/pipes.c \
	%D%/programs.c \
	%D%/reach.c \
	%D%/return_spots.c \
	%D%/rings.c \
	%D%/run.h \
	%D%/samples.c \
	%D%/snapshot.c \
	%D%/timers.c \
	%D%/trace_events.c \
	%D%/tracepoints.c \
	%D%/uploads.c \
	%D%/uprobes.c \
	%D%/uprobes.h \
	%D%/versions.c
