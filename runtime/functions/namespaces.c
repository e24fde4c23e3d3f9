/* The ns_ functions: ids as the task itself sees them, or as the process of --target-namespaces
 * does. */
#include <linux/pid_namespace.h>
#include <linux/user_namespace.h>

#include "core/task.h"
#include "stp_operations.h"

static struct pid_namespace *chosen_pids;
static const struct cred *chooser; /* which holds its namespace */

STP_OPERATION(s64, stp_chosen_namespace, struct stp_context *c, s64 of_users)
{
	return of_users && chooser ? (s64)chooser->user_ns : (s64)chosen_pids;
}

static struct pid_namespace *pids(void)
{
	return chosen_pids ?: task_active_pid_ns(stp_task());
}

STP_OPERATION(s64, stp_ns_ppid, struct stp_context *c)
{
	return pids() ? task_ppid_nr_ns(stp_task(), pids()) : 0;
}

#define OWN_ID(name, type)                                                                         \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return stp_id_in(pids(), type);                                                    \
	}

OWN_ID(pid, PIDTYPE_TGID)
OWN_ID(tid, PIDTYPE_PID)
OWN_ID(pgrp, PIDTYPE_PGID)
OWN_ID(sid, PIDTYPE_SID)

#define CREDENTIAL(name, convert)                                                                  \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return convert((chooser ?: stp_credentials())->user_ns, stp_credentials()->name);  \
	}

CREDENTIAL(uid, from_kuid_munged)
CREDENTIAL(euid, from_kuid_munged)
CREDENTIAL(gid, from_kgid_munged)
CREDENTIAL(egid, from_kgid_munged)

/* Context: the loader's own thread.  Takes a process id. */
static int choose(const void *data, u32 size)
{
	struct task_struct *task;

	if (size != sizeof(s32) || chooser)
		return -EINVAL;
	rcu_read_lock();
	task = pid_task(find_vpid(*(const s32 *)data), PIDTYPE_PID);
	chosen_pids = task ? task_active_pid_ns(task) : NULL;
	if (chosen_pids) {
		get_pid_ns(chosen_pids);
		chooser = get_task_cred(task);
	}
	rcu_read_unlock();
	return chooser ? 0 : -ESRCH;
}

static void release(void)
{
	if (chooser) {
		put_pid_ns(chosen_pids);
		put_cred(chooser);
	}
}

STP_PART(namespaces) = { .name = "namespaces", .receive = choose, .close = release };
