/* The kernel's kinds of probe point. */
#include "translator/providers/kernel/kernel.h"

const struct provider *const kernel_providers[] = {
	&timer_provider,     &profile_provider,	   &function_provider, &callee_provider,
	&statement_provider, &tracepoint_provider, &syscall_provider,  &watchpoint_provider,
	&procfs_provider,    &netfilter_provider,  &stdin_provider,    NULL,
};
