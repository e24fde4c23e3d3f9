libtranslator_a_SOURCES += \
	%D%/calls.c \
	%D%/embedded.c \
	%D%/emit.c \
	%D%/emit.h \
	%D%/events.c \
	%D%/exprs.c \
	%D%/globals.c \
	%D%/places.c \
	%D%/prints.c \
	%D%/routine.c \
	%D%/stack.c \
	%D%/stmts.c \
	%D%/strings.c \
	%D%/tables.c \
	%D%/writer.c
