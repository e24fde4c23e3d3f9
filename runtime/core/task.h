/* The task that a handler is about.  That is `current`, except where a kernel thread runs a handler
 * on behalf of a task that must not be woken.  The thread then has that task's memory as its own,
 * and holds its task_lock(). */
#ifndef STP_CORE_TASK_H
#define STP_CORE_TASK_H

#include <linux/cred.h>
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

/* The namespace is NULL for a task that has been reaped. */
STP_INLINE s64 stp_id_in(struct pid_namespace *namespace, enum pid_type type)
{
	return namespace ? __task_pid_nr_ns(stp_task(), type, namespace) : 0;
}

/* Those that another task has borrowed for a moment may be freed at once, unlike its own. */
STP_INLINE const struct cred *stp_credentials(void)
{
	struct task_struct *task = stp_task();

	return task == current ? current_cred() : rcu_dereference_raw(task->real_cred);
}

#endif
