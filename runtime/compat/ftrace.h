/* ftrace's callbacks and filters. */
#ifndef STP_COMPAT_FTRACE_H
#define STP_COMPAT_FTRACE_H

#include <linux/ftrace.h>

#include "compat/compat.h"

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define STP_USES_FTRACE 1
#endif

/* Before its callbacks had a type of their own, ftrace also dropped those that nested, in silence,
 * unless it was told not to. */
#ifdef HAVE_FTRACE_REGS
typedef struct ftrace_regs stp_ftrace_regs;
#define STP_FTRACE_UNGUARDED 0
#else
typedef struct pt_regs stp_ftrace_regs;
#define STP_FTRACE_UNGUARDED FTRACE_OPS_FL_RECURSION_SAFE
#endif

/* What it takes to be given a function's arguments. */
#define STP_FTRACE_ARGUMENTS                                                                       \
	(IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS)

#if defined(STP_USES_FTRACE) && !defined(HAVE_FTRACE_SET_FILTER_IPS)
/* Unlike the kernel's, it leaves part of a batch in the filter if it fails. */
static inline int ftrace_set_filter_ips(struct ftrace_ops *ops, unsigned long *addresses,
					unsigned int count, int remove, int reset)
{
	int error = 0;

	for (unsigned int i = 0; !error && i < count; i++, cond_resched())
		error = ftrace_set_filter_ip(ops, addresses[i], remove, reset && !i);
	return error;
}
#endif

#ifndef HAVE_FTRACE_FREE_FILTER
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, true)
#endif

#endif
