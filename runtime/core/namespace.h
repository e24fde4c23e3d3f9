/* Process ids as the user sees them: in the PID namespace of the loader.  A task outside that
 * namespace has its id in the initial one, negated, so that tasks stay distinct as keys.
 * Context: any, once parts are open.  The task must be a live one, such as `current`. */
#ifndef STP_CORE_NAMESPACE_H
#define STP_CORE_NAMESPACE_H

#include <linux/sched.h>

#include "stp_types.h"

/* NULL if the loader is in the initial namespace. */
extern struct pid_namespace *stp_pid_namespace;

/* The process of -c or -x, or NULL; and its id, or 0. */
extern struct pid *stp_target_process;
extern s64 stp_target_id;

/* That id, except while it belongs to a later process.  `c` may be NULL. */
struct stp_context;
s64 stp_target(struct stp_context *c);

/* The loader's process, and its real user in the initial user namespace. */
extern s64 stp_loader_id, stp_loader_uid;

s64 stp_id_in_namespace(struct task_struct *task, bool of_process);

STP_INLINE s64 stp_visible_pid(struct task_struct *task)
{
	return likely(!stp_pid_namespace) ? task->tgid : stp_id_in_namespace(task, true);
}

STP_INLINE s64 stp_visible_tid(struct task_struct *task)
{
	return likely(!stp_pid_namespace) ? task->pid : stp_id_in_namespace(task, false);
}

#endif
