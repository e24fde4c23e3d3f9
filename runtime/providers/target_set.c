/* A bit for each process id, so that asking takes no lock and the set cannot fill up.  A process
 * stays in it when its parent has gone, and after its own end, until another takes its id. */
#include <linux/sched/signal.h>

#include "core/namespace.h"
#include "providers/target_set.h"
#include "providers/tracepoint.h"
#include "stp_context.h"
#include "stp_module.h"
#include "stp_operations.h"

unsigned long *stp_target_set __read_mostly;

/* The same by the ids that scripts see, which in the initial namespace is the same memory. */
static unsigned long *visible __read_mostly;
static bool is_complete;

STP_OPERATION(s64, stp_target_set_has, struct stp_context *c, s64 pid)
{
	return visible && (u64)pid < PID_MAX_LIMIT && test_bit(pid, visible);
}

/* The least member above `pid`, or 0. */
STP_OPERATION(s64, stp_target_set_next, struct stp_context *c, s64 pid)
{
	return visible ? find_next_bit(visible, PID_MAX_LIMIT, pid + 1) % PID_MAX_LIMIT : 0;
}

static void mark(struct task_struct *task, bool is_member)
{
	s64 id = stp_visible_pid(task);

	assign_bit(task->tgid, stp_target_set, is_member);
	if (id > 0)
		assign_bit(id, visible, is_member);
}

/* Context: the parent, before the child first runs. */
static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	/* Until then the search may be about to find both.  Pairs with arm_set(). */
	bool may_clear = smp_load_acquire(&is_complete);
	bool is_member;

	/* Either the search finds the child, or we find the parent's mark: see arm_set(). */
	if (!may_clear)
		smp_mb();
	is_member = stp_target_set_admits(parent);
	if (thread_group_leader(child) && (is_member || may_clear))
		mark(child, is_member);
}

static struct stp_listener forks = { "sched_process_fork", on_fork };

/* Context, for the rest: a part's hooks, in the loader. */

/* The loader may have been started by its own target, such as a shell, and is left out. */
static bool descends_from(struct task_struct *task, struct task_struct *target)
{
	for (; task->pid; task = rcu_dereference(task->real_parent)) {
		if (same_thread_group(task, target))
			return true;
		if (same_thread_group(task, current))
			break;
	}
	return false;
}

static int arm_set(void)
{
	const char *purpose = "the target's descendants";
	struct task_struct *target, *task;
	int error;

	if (!stp_target_process)
		return 0;
	stp_target_set = stp_alloc(PID_MAX_LIMIT / 8, -1, purpose);
	visible = stp_pid_namespace ? stp_alloc(PID_MAX_LIMIT / 8, -1, purpose) : stp_target_set;
	if (!stp_target_set || !visible)
		return -ENOMEM;
	error = stp_listen(&forks, "probes that follow the target's children");
	if (error)
		return error;
	set_bit(stp_target_id, visible);
	rcu_read_lock();
	target = pid_task(stp_target_process, PIDTYPE_PID);
	for_each_process(task) {
		if (target && descends_from(task, target))
			mark(task, true);
		smp_mb__after_atomic(); /* pairs with the barrier in on_fork() */
	}
	rcu_read_unlock();
	smp_store_release(&is_complete, true); /* pairs with on_fork() */
	return 0;
}

static void disarm_set(void)
{
	if (stp_unlisten(&forks))
		stp_trace_wait();
}

static void close_set(void)
{
	if (visible != stp_target_set)
		stp_free(visible);
	stp_free(stp_target_set);
}

STP_PART(target_set) = {
	.name = "target_set",
	.arm = arm_set,
	.disarm = disarm_set,
	.close = close_set,
};
