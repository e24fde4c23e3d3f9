/* The task that a handler is about.  That is `current`, except where a kernel thread runs a handler
 * on behalf of a task that must not be woken.  The thread then has that task's memory as its own,
 * and holds its task_lock(). */
#ifndef STP_CORE_TASK_H
#define STP_CORE_TASK_H

#include <linux/percpu.h>
#include <linux/sched.h>

#include "stp_types.h"

/* Set only while such a handler runs on this CPU. */
DECLARE_PER_CPU(struct task_struct *, stp_absent_task);

/* Context: a handler. */
STP_INLINE struct task_struct *stp_task(void)
{
	struct task_struct *absent = raw_cpu_read(stp_absent_task);

	return unlikely(absent) ? absent : current;
}

#endif
