/* What the sampler asks about a task, which is given by its address.  Context: a handler. */
#ifndef STP_PROVIDERS_PERF_TASKS_H
#define STP_PROVIDERS_PERF_TASKS_H

#include "compat/basics.h"

enum stp_task_state {
	STP_TASK_RUNS_ON, /* or it has died */
	STP_TASK_BLOCKS,
	STP_TASK_AWAITS_WORK, /* as an idle kernel thread does */
};

#ifdef STP_BPF

u32 stp_thread_number(u64 task); /* in the initial namespace; 0 for a CPU's idle task */
bool stp_is_profiled(u64 task);
bool stp_serves_softirq(void);
enum stp_task_state stp_own_state(void);
void stp_name_own_process(char name[16]);

#else

#include <linux/preempt.h>
#include <linux/sched.h>

#include "compat/compat.h"
#include "core/cgroup_scope.h"
#include "providers/target_set.h"
#include "stp_string.h"

static inline u32 stp_thread_number(u64 task)
{
	return ((struct task_struct *)task)->pid;
}

static inline bool stp_is_profiled(u64 task)
{
	return stp_target_set_admits((struct task_struct *)task) &&
	       stp_cgroup_scope_admits((struct task_struct *)task);
}

#define stp_serves_softirq in_serving_softirq

static inline enum stp_task_state stp_own_state(void)
{
	unsigned int state = stp_state_of_task(current);

	if (state == TASK_RUNNING || state == TASK_DEAD)
		return STP_TASK_RUNS_ON;
	return state & TASK_NOLOAD ? STP_TASK_AWAITS_WORK : STP_TASK_BLOCKS;
}

static inline void stp_name_own_process(char name[16])
{
	stp_string_copy(name, current->group_leader->comm, 16);
}

#endif
#endif
