/* The beginnings and ends of processes and threads.  Each handler runs in the task that it is
 * about, while that task has its memory, so the hooks are on functions and not all on tracepoints.
 */
#include <linux/binfmts.h>
#include <linux/kprobes.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "providers/attach.h"
#include "providers/tracepoint.h"
#include "providers/user/user.h"

#define EXTRA_TASKS 256 /* for those that start while the rest are counted */

static const struct stp_site *sites;
static u32 site_count;

/* The tasks that were there before the script, until each has had its begin event. */
static struct task_struct **earlier;
static u32 earlier_count;
static atomic_t earlier_left;
static u64 greeted_at;

static void fire(enum stp_process_event event)
{
	for (u32 i = 0; i < site_count; i++)
		if (sites[i].values[STP_USER_EVENT] == event &&
		    stp_user_wants(current, sites[i].values[STP_USER_PROCESS]))
			stp_hit(&sites[i], sites[i].handler, task_pt_regs(current), NULL, NULL);
}

static void fire_begin(void)
{
	fire(thread_group_leader(current) ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN);
}

/* Context, for these five: the task itself, with preemption off.  It holds none of the scheduler's
 * locks, which handlers count on when they look at its mappings. */

/* The last call of a new task's first function, which starts with the run queue locked. */
static int on_first_run(struct kprobe *kprobe, struct pt_regs *regs)
{
	fire_begin();
	return 0;
}

static int on_exit(struct kprobe *kprobe, struct pt_regs *regs)
{
	fire(thread_group_leader(current) ? STP_PROCESS_END : STP_THREAD_END);
	return 0;
}

/* The command of -c is our own loader until it execs, and that is no event of the user's. */
static struct pid *held_command;

static int on_leaving_program(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (task_pid(current) == READ_ONCE(held_command))
		WRITE_ONCE(held_command, NULL);
	else
		fire(STP_PROCESS_END);
	return 0;
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	fire(STP_PROCESS_BEGIN);
}

static int on_signal_check(struct kprobe *kprobe, struct pt_regs *regs)
{
	/* A new task may have the address of one that died before its turn. */
	if (current->start_time >= READ_ONCE(greeted_at))
		return 0;
	for (u32 i = 0; atomic_read(&earlier_left) && i < READ_ONCE(earlier_count); i++) {
		if (READ_ONCE(earlier[i]) != current)
			continue;
		WRITE_ONCE(earlier[i], NULL);
		atomic_dec(&earlier_left);
		fire_begin();
		break;
	}
	return 0;
}

#define BEGINS (BIT(STP_PROCESS_BEGIN) | BIT(STP_THREAD_BEGIN))

static struct hook {
	struct kprobe kprobe;
	unsigned long events;
	bool registered;
} hooks[] = {
	{ { .symbol_name = "calculate_sigpending", .pre_handler = on_first_run }, BEGINS },
	{ { .symbol_name = "get_signal", .pre_handler = on_signal_check }, BEGINS },
	{ { .symbol_name = "begin_new_exec", .pre_handler = on_leaving_program },
	  BIT(STP_PROCESS_END) },
	{ { .symbol_name = "do_exit", .pre_handler = on_exit },
	  BIT(STP_PROCESS_END) | BIT(STP_THREAD_END) },
};

static struct stp_listener execs = { "sched_process_exec", on_exec };
static unsigned long events_wanted;

/* Context, for the rest: a part's hooks, in the loader. */
static int open_events(const struct stp_site *all, u32 count)
{
	struct task_struct *target;

	sites = all;
	site_count = count;
	for (u32 i = 0; i < count; i++)
		events_wanted |= BIT(sites[i].values[STP_USER_EVENT]);
	rcu_read_lock();
	target = pid_task(stp_target_process, PIDTYPE_PID);
	if (target && (target->flags & PF_FORKNOEXEC) &&
	    same_thread_group(rcu_dereference(target->real_parent), current))
		held_command = stp_target_process;
	rcu_read_unlock();
	return 0;
}

static int arm_events(void)
{
	int error;

	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (!(hook->events & events_wanted))
			continue;
		error = stp_injected_fault(hook->kprobe.symbol_name)
				?: register_kprobe(&hook->kprobe);
		if (error)
			return stp_start_error(
				error,
				"process events need a kprobe on %s, which the kernel "
				"refused: error %d",
				hook->kprobe.symbol_name, error);
		hook->registered = true;
	}
	return events_wanted & BIT(STP_PROCESS_BEGIN) ? stp_listen(&execs, "process events") : 0;
}

static bool has_begin_probe(struct task_struct *task)
{
	s64 event = thread_group_leader(task) ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN;
	bool wanted = false;

	task_lock(task);
	for (u32 i = 0; i < site_count; i++)
		wanted |= sites[i].values[STP_USER_EVENT] == event &&
			  stp_user_wants(task, sites[i].values[STP_USER_PROCESS]);
	task_unlock(task);
	return wanted && task_pid(task) != held_command;
}

/* Makes a task pass through get_signal(), with no signal for it to find.  task_work_add() would do
 * that too, but few kernels export it.  Nothing is left that points into this module. */
static void nudge(struct task_struct *task)
{
	earlier[earlier_count] = task;
	atomic_inc(&earlier_left);
	WRITE_ONCE(earlier_count, earlier_count + 1);

	/* The task sees those stores with the flag, and one that is about to sleep sees the flag
	 * unless we see its state. */
	smp_mb__before_atomic();
	set_tsk_thread_flag(task, TIF_NOTIFY_SIGNAL);
	smp_mb__after_atomic();
	if (!(READ_ONCE(task->__state) & TASK_INTERRUPTIBLE) || !wake_up_process(task))
		kick_process(task);
}

static void greet_earlier_tasks(void)
{
	struct task_struct *process, *task;
	u32 room = EXTRA_TASKS;

	if (!(events_wanted & BEGINS))
		return;
	WRITE_ONCE(greeted_at, ktime_get_ns());
	rcu_read_lock();
	for_each_process(process)
		room += get_nr_threads(process);
	rcu_read_unlock();
	earlier = stp_alloc(room * sizeof(*earlier), -1, "the processes that are running");
	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (task->start_time >= greeted_at || !has_begin_probe(task))
			continue;
		if (earlier && earlier_count < room)
			nudge(task);
		else
			stp_count_skipped(STP_SKIP_NO_SLOT, 1);
	}
	rcu_read_unlock();
}

static void disarm_events(void)
{
	struct kprobe *registered[ARRAY_SIZE(hooks)];
	int count = 0;

	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)
		if (hook->registered)
			registered[count++] = &hook->kprobe;
	stp_remove_kprobes(registered, count);
	if (stp_unlisten(&execs))
		stp_trace_wait();
	for (int i = 0; i < count; i++)
		stp_count_skipped(STP_SKIP_MISSED, registered[i]->nmissed);
}

static void close_events(void)
{
	stp_free(earlier);
}

STP_PART(process) = {
	.name = "process",
	.open = open_events,
	.arm = arm_events,
	.start = greet_earlier_tasks,
	.disarm = disarm_events,
	.close = close_events,
};
