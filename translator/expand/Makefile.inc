libtranslator_a_SOURCES += \
	%D%/assemble.c \
	%D%/assemble.h \
	%D%/derive.c \
	%D%/event_fields.c \
	%D%/event_lttng.c \
	%D%/events.c \
	%D%/events.h \
	%D%/expand.h \
	%D%/fold.c \
	%D%/monitor.c \
	%D%/prints.c \
	%D%/prune.c \
	%D%/reach.c \
	%D%/specialise.c \
	%D%/unread.c
