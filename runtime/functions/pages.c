/* What the memory tapsets need the kernel's headers for.  Context: a handler, NMI included. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <trace/events/mmflags.h>

#include "compat/compat.h"
#include "stp_context.h"
#include "stp_operations.h"

/* Another task's memory may be freed at any time.  What cannot be read leaves a zero. */
#define PEEK(place)                                                                                \
	({                                                                                         \
		typeof(place) value = (typeof(place))0;                                            \
		copy_from_kernel_nofault(&value, &(place), sizeof(value));                         \
		value;                                                                             \
	})

#ifdef HAVE_RSS_PER_CPU

static s64 add_up(struct task_struct *task, struct mm_struct *mm, int kind)
{
	s64 pages = PEEK(mm->rss_stat[kind].count);
#ifdef CONFIG_SMP
	s32 __percpu *shares = PEEK(mm->rss_stat[kind].counters);
	int cpu;

	for_each_possible_cpu(cpu)
		pages += shares ? PEEK(*per_cpu_ptr(shares, cpu)) : 0;
#endif
	return pages;
}

#else

static s64 shares_of_threads(struct task_struct *task, struct mm_struct *mm, int kind)
{
	s64 pages = 0;
#ifdef SPLIT_RSS_COUNTING
	struct task_struct *thread;

	for_each_thread(task, thread)
		pages += thread->mm == mm ? READ_ONCE(thread->rss_stat.count[kind]) : 0;
#endif
	return pages;
}

/* The child of a vfork() has its parent's memory. */
static s64 add_up(struct task_struct *task, struct mm_struct *mm, int kind)
{
	s64 pages = PEEK(mm->rss_stat.count[kind].counter) + shares_of_threads(task, mm, kind);
	struct task_struct *parent = pid_alive(task) ? rcu_dereference(task->real_parent) : NULL;

	return parent && parent->mm == mm ? pages + shares_of_threads(parent, mm, kind) : pages;
}

#endif

/* The kernel keeps a share of each count with every CPU, or with every thread, until it has grown
 * to a batch.  The task is the current one, or one that this hit has looked up. */
STP_OPERATION(s64, stp_resident_pages, struct stp_context *c, s64 pointer, s64 kind)
{
	struct task_struct *task = (struct task_struct *)pointer;
	struct mm_struct *mm = READ_ONCE(task->mm);
	s64 pages;

	rcu_read_lock();
	pages = mm ? add_up(task, mm, kind) : 0;
	rcu_read_unlock();
	return READ_ONCE(task->mm) == mm && pages > 0 ? pages : 0;
}

STP_OPERATION(s64, stp_gfp_value, struct stp_context *c, const char *name)
{
	static const struct trace_print_flags flags[] = { __def_gfpflag_names };

	for (u32 i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].name && !strcmp(flags[i].name, name))
			return flags[i].mask;
	stp_fail(c, "this kernel has no allocation flag %s; gfp_flag_name shows its names", name);
	return 0;
}
