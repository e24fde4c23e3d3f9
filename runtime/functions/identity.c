/* Who is running: tapsets/identity.stp.  With interrupts off, nothing that RCU frees can go away.
 */
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include "core/namespace.h"
#include "core/task.h"
#include "data/result.h"
#include "stp_operations.h"

STP_OPERATION(s64, stp_pid, struct stp_context *c)
{
	return stp_visible_pid(stp_task());
}

STP_OPERATION(s64, stp_tid, struct stp_context *c)
{
	return stp_visible_tid(stp_task());
}

STP_OPERATION(s64, stp_cpu, struct stp_context *c)
{
	return raw_smp_processor_id();
}

STP_INLINE const char *name_of(char *out, const struct task_struct *task)
{
	if (unlikely(stp_module.limits.string_size < sizeof(task->comm)))
		return result_text(out, task->comm);
	__builtin_memcpy(out, task->comm, sizeof(task->comm));
	out[sizeof(task->comm) - 1] = '\0';
	return out;
}

STP_OPERATION(const char *, stp_execname, struct stp_context *c, char *out)
{
	return name_of(out, stp_task());
}

/* Once a task has been reaped, nothing keeps its pointer to its parent up to date. */
static struct task_struct *parent(void)
{
	return pid_alive(stp_task()) ? rcu_dereference(stp_task()->real_parent) : NULL;
}

STP_OPERATION(const char *, stp_pexecname, struct stp_context *c, char *out)
{
	struct task_struct *task;
	const char *name;

	rcu_read_lock();
	task = parent();
	name = task ? name_of(out, task) : "";
	rcu_read_unlock();
	return name;
}

STP_OPERATION(s64, stp_ppid, struct stp_context *c)
{
	struct task_struct *task;
	s64 id;

	rcu_read_lock();
	task = parent();
	id = task ? stp_visible_pid(task) : 0;
	rcu_read_unlock();
	return id;
}

static s64 visible_id(enum pid_type type)
{
	s64 id = stp_id_in(stp_pid_namespace, type);

	if (id)
		return id;
	id = stp_id_in(&init_pid_ns, type);
	return stp_pid_namespace ? -id : id;
}

STP_OPERATION(s64, stp_pgrp, struct stp_context *c)
{
	return visible_id(PIDTYPE_PGID);
}

STP_OPERATION(s64, stp_sid, struct stp_context *c)
{
	return visible_id(PIDTYPE_SID);
}

#define CREDENTIAL(name)                                                                           \
	STP_OPERATION(s64, stp_##name, struct stp_context *c)                                      \
	{                                                                                          \
		return stp_credentials()->name.val;                                                \
	}

CREDENTIAL(uid)
CREDENTIAL(euid)
CREDENTIAL(gid)
CREDENTIAL(egid)

STP_OPERATION(s64, stp_loader_pid, struct stp_context *c)
{
	return stp_loader_id;
}

STP_OPERATION(s64, stp_is_myproc, struct stp_context *c)
{
	return stp_credentials()->euid.val == stp_loader_uid;
}

/* Once the target has ended, the kernel may give its id to a stranger. */
static noinline s64 id_of_ended_target(void)
{
	static int told;
	struct pid *holder;

	rcu_read_lock();
	holder = find_pid_ns(stp_target_id, stp_pid_namespace ?: &init_pid_ns);
	rcu_read_unlock();
	if (!holder || holder == stp_target_process || stp_stopping())
		return stp_target_id;
	if (!READ_ONCE(told) && !xchg(&told, 1))
		stp_notice(
			"process %lld has ended and another has its id, so meanwhile target() is "
			"%ld, which is no process",
			stp_target_id, (long)PID_MAX_LIMIT);
	return PID_MAX_LIMIT;
}

STP_OPERATION(s64, stp_target, struct stp_context *c)
{
	if (stp_target_process && unlikely(!pid_has_task(stp_target_process, PIDTYPE_PID)))
		return id_of_ended_target();
	return stp_target_id;
}
