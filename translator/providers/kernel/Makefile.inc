libtranslator_a_SOURCES += \
	translator/providers/kernel/blocklist.c \
	translator/providers/kernel/function.c \
	translator/providers/kernel/kernel.h \
	translator/providers/kernel/netfilter.c \
	translator/providers/kernel/procfs.c \
	translator/providers/kernel/shared.c \
	translator/providers/kernel/statement.c \
	translator/providers/kernel/stdin.c \
	translator/providers/kernel/syscall.c \
	translator/providers/kernel/syscall.h \
	translator/providers/kernel/syscall_variables.c \
	translator/providers/kernel/table.c \
	translator/providers/kernel/timer.c \
	translator/providers/kernel/tracepoint.c \
	translator/providers/kernel/watchpoint.c
