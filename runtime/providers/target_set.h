/* The part "target_set": the process of -c or -x, and all that descend from it. */
#ifndef STP_PROVIDERS_TARGET_SET_H
#define STP_PROVIDERS_TARGET_SET_H

#include <linux/sched.h>

/* A bit for each id of the initial namespace; NULL if there is no target. */
extern unsigned long *stp_target_set;

/* True of every task if there is no target.  Context: any, once the part is armed. */
static inline bool stp_target_set_admits(const struct task_struct *task)
{
	return !stp_target_set || test_bit(task->tgid, stp_target_set);
}

#endif
