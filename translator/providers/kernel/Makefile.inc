libtranslator_a_SOURCES += \
	%D%/blocklist.c \
	%D%/callees.c \
	%D%/callees.h \
	%D%/function.c \
	%D%/kernel.h \
	%D%/netfilter.c \
	%D%/procfs.c \
	%D%/records.c \
	%D%/shared.c \
	%D%/statement.c \
	%D%/stdin.c \
	%D%/syscall.c \
	%D%/syscall.h \
	%D%/syscall_variables.c \
	%D%/table.c \
	%D%/timer.c \
	%D%/tracepoint.c \
	%D%/watchpoint.c
