/* The beginnings and ends of processes and threads.  Each handler runs in the task that it is
 * about, while that task has its memory, so the hooks are on functions and not all on tracepoints.
 *
 * Tasks that were there before the script are greeted with a begin event by a kernel thread.  They
 * are never woken for it, as even a wake-up with no signal makes some system calls fail. */
#include <linux/binfmts.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/workqueue.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "core/task.h"
#include "providers/attach.h"
#include "providers/tracepoint.h"
#include "providers/user/user.h"

static const struct stp_site *sites;
static u32 site_count;

static struct pid *held_command;

/* The command of -c is our own loader until it execs, and that is no event of the user's. */
static bool is_held_command(struct task_struct *task)
{
	return task_pid(task) == held_command && task->flags & PF_FORKNOEXEC;
}

/* Two bits for each thread id, for the programs that it runs in turn: whether that has begun. */
static unsigned long *begun;

/* When the last greeting was over.  Until then the lock keeps a task's end behind its beginning. */
static u64 greeted_at = U64_MAX;
static DEFINE_RAW_SPINLOCK(greeting_lock);

static bool is_for(const struct stp_site *site, enum stp_process_event event,
		   struct task_struct *task)
{
	return site->at.process.event == event && stp_user_wants(task, site->at.process.process);
}

static enum stp_process_event begin_of(struct task_struct *task)
{
	return thread_group_leader(task) ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN;
}

/* True for only one of those who would report that this task's present program has begun. */
static bool claim_begin(struct task_struct *task)
{
	unsigned long bit = 2 * task->pid + task->self_exec_id % 2;

	clear_bit(bit ^ 1, begun);
	return READ_ONCE(stp_state) == STP_STATE_RUNNING && !is_held_command(task) &&
	       !test_and_set_bit(bit, begun);
}

static void fire(enum stp_process_event event)
{
	for (u32 i = 0; i < site_count; i++)
		if (is_for(&sites[i], event, current))
			stp_hit(&sites[i], sites[i].handler, task_pt_regs(current), NULL, NULL);
}

static void fire_end(enum stp_process_event event)
{
	unsigned long flags;

	/* Asked first, lest the run start between the beginning and the end. */
	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return;

	/* The acquire stands in for the lock, and pairs with greet_all(). */
	if (begun && smp_load_acquire(&greeted_at) == U64_MAX) {
		raw_spin_lock_irqsave(&greeting_lock, flags);
		if (claim_begin(current))
			fire(begin_of(current));
		raw_spin_unlock_irqrestore(&greeting_lock, flags);
	}
	fire(event);
}

/* Context, for these four: the task itself, with preemption off.  It holds none of the scheduler's
 * locks, which handlers count on when they look at its mappings. */

/* The last call of a new task's first function, which starts with the run queue locked.  A task
 * that is too young to have been greeted may find the bit that its id's last owner left. */
static int on_first_run(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (claim_begin(current) || current->start_time > READ_ONCE(greeted_at))
		fire(begin_of(current));
	return 0;
}

static int on_exit(struct kprobe *kprobe, struct pt_regs *regs)
{
	fire_end(thread_group_leader(current) ? STP_PROCESS_END : STP_THREAD_END);
	return 0;
}

static int on_leaving_program(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (!is_held_command(current))
		fire_end(STP_PROCESS_END);
	return 0;
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	if (claim_begin(task))
		fire(STP_PROCESS_BEGIN);
}

#define BEGINS (BIT(STP_PROCESS_BEGIN) | BIT(STP_THREAD_BEGIN))

static struct hook {
	struct kprobe kprobe;
	unsigned long events;
	bool registered;
} hooks[] = {
	{ { .symbol_name = "calculate_sigpending", .pre_handler = on_first_run }, BEGINS },
	{ { .symbol_name = "begin_new_exec", .pre_handler = on_leaving_program },
	  BIT(STP_PROCESS_END) },
	{ { .symbol_name = "do_exit", .pre_handler = on_exit },
	  BIT(STP_PROCESS_END) | BIT(STP_THREAD_END) },
};

static struct stp_listener execs = { "sched_process_exec", on_exec };
static unsigned long events_wanted;

/* Context, for the rest: a part's hooks, in the loader, unless noted. */
static int open_events(const struct stp_site *all, u32 count)
{
	struct task_struct *target;

	sites = all;
	site_count = count;
	for (u32 i = 0; i < count; i++)
		events_wanted |= BIT(sites[i].at.process.event);
	rcu_read_lock();
	target = pid_task(stp_target_process, PIDTYPE_PID);
	if (target && (target->flags & PF_FORKNOEXEC) &&
	    same_thread_group(rcu_dereference(target->real_parent), current))
		held_command = stp_target_process;
	rcu_read_unlock();
	if (!(events_wanted & BEGINS))
		return 0;
	begun = stp_alloc(2 * PID_MAX_LIMIT / 8, -1, "the tasks that have begun");
	return begun ? 0 : -ENOMEM;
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

static void run_on_behalf(struct stp_context *c)
{
	raw_cpu_write(stp_absent_task, (struct task_struct *)c->args[0]);
	c->site->handler(c);
	raw_cpu_write(stp_absent_task, NULL);
}

/* Context, for these three: a kernel thread.  With task_lock(), a task that has its memory cannot
 * get far in exiting.  Its registers are those with which it last entered the kernel. */
static void greet_in(struct task_struct *task, struct mm_struct *mm)
{
	const u64 args[] = { (unsigned long)task };
	unsigned long flags;

	task_lock(task);
	raw_spin_lock_irqsave(&greeting_lock, flags);
	if (task->mm == mm && !(task->flags & PF_EXITING) && claim_begin(task)) {
		struct pt_regs regs = *task_pt_regs(task);

		for (u32 i = 0; i < site_count; i++)
			if (is_for(&sites[i], begin_of(task), task))
				stp_hit(&sites[i], run_on_behalf, &regs, args, NULL);
	}
	raw_spin_unlock_irqrestore(&greeting_lock, flags);
	task_unlock(task);
}

static void greet(struct task_struct *task)
{
	struct mm_struct *mm;

	/* Only an exec that can no longer turn back takes this for writing, and on_exec() follows.
	 */
	if (!down_read_trylock(&task->signal->exec_update_lock))
		return;
	mm = get_task_mm(task);
	if (mm) {
		kthread_use_mm(mm);
		greet_in(task, mm);
		kthread_unuse_mm(mm);
	}
	up_read(&task->signal->exec_update_lock);
	if (mm)
		mmput(mm);
}

static void greet_all(struct work_struct *work)
{
	for (int id = 1; id && !stp_stopping(); cond_resched()) {
		struct task_struct *task;
		struct pid *pid;

		rcu_read_lock();
		pid = idr_get_next(&init_pid_ns.idr, &id); /* not all export find_ge_pid() */
		task = get_pid_task(pid, PIDTYPE_PID);
		id = pid ? pid_nr(pid) + 1 : 0;
		rcu_read_unlock();
		if (task) {
			greet(task);
			put_task_struct(task);
		}
	}
	smp_store_release(&greeted_at, ktime_get_ns()); /* pairs with fire_end() */
}

static DECLARE_WORK(greeting, greet_all);

static void greet_earlier_tasks(void)
{
	if (begun && queue_work(system_long_wq, &greeting))
		flush_work(&greeting);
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
	stp_free(begun);
}

STP_PART(process) = {
	.name = "process",
	.open = open_events,
	.arm = arm_events,
	.start = greet_earlier_tasks,
	.disarm = disarm_events,
	.close = close_events,
};
