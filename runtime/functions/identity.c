/* Who is running: tapsets/identity.stp.  With interrupts off, nothing that RCU frees can go away.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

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

/* The namespace is NULL for a task that has been reaped. */
static s64 id_in(struct pid_namespace *namespace, enum pid_type type)
{
	return namespace ? __task_pid_nr_ns(stp_task(), type, namespace) : 0;
}

static s64 visible_id(enum pid_type type)
{
	s64 id = id_in(stp_pid_namespace, type);

	if (id)
		return id;
	id = id_in(&init_pid_ns, type);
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

STP_OPERATION(s64, stp_ns_ppid, struct stp_context *c)
{
	struct pid_namespace *namespace = task_active_pid_ns(stp_task());

	return namespace ? task_ppid_nr_ns(stp_task(), namespace) : 0;
}

#define OWN_ID(name, type)                                                                         \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return id_in(task_active_pid_ns(stp_task()), type);                                \
	}

OWN_ID(pid, PIDTYPE_TGID)
OWN_ID(tid, PIDTYPE_PID)
OWN_ID(pgrp, PIDTYPE_PGID)
OWN_ID(sid, PIDTYPE_SID)

/* Those that another task has borrowed for a moment may be freed at once, unlike its own. */
static const struct cred *credentials(void)
{
	struct task_struct *task = stp_task();

	return task == current ? current_cred() : rcu_dereference_raw(task->real_cred);
}

#define CREDENTIAL(name, convert)                                                                  \
	STP_OPERATION(s64, stp_##name, struct stp_context *c)                                      \
	{                                                                                          \
		return credentials()->name.val;                                                    \
	}                                                                                          \
                                                                                                   \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return convert(credentials()->user_ns, credentials()->name);                       \
	}

CREDENTIAL(uid, from_kuid_munged)
CREDENTIAL(euid, from_kuid_munged)
CREDENTIAL(gid, from_kgid_munged)
CREDENTIAL(egid, from_kgid_munged)

STP_OPERATION(s64, stp_loader_pid, struct stp_context *c)
{
	return stp_loader_id;
}

STP_OPERATION(s64, stp_is_myproc, struct stp_context *c)
{
	return credentials()->euid.val == stp_loader_uid;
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
