libtranslator_a_SOURCES += \
	%D%/calls.c \
	%D%/embedded.c \
	%D%/events.c \
	%D%/exprs.c \
	%D%/foreach.c \
	%D%/locks.c \
	%D%/lower.c \
	%D%/lower.h \
	%D%/lowerer.h \
	%D%/manifest.c \
	%D%/prints.c \
	%D%/routines.c \
	%D%/sites.c \
	%D%/stack.c \
	%D%/steps.c \
	%D%/stmts.c \
	%D%/strings.c \
	%D%/variables.c
