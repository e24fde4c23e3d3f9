/* The records of stap-profile: tapsets/profile.stp. */
#include <linux/errno.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "core/cgroup_scope.h"
#include "providers/target_set.h"
#include "stp_module.h"
#include "stp_operations.h"
#include "stp_out.h"
#include "stp_perf.h"
#include "stp_string.h"
#include "symbols/stack.h"

static u32 depth;
static bool is_paused, is_started, keeps_idle;

/* Context, for these four: a handler, NMI included. */

static bool is_profiled(struct task_struct *task)
{
	return stp_target_set_admits(task) && stp_cgroup_scope_admits(task);
}

static void write_sample(struct stp_context *c, u32 event, u64 period)
{
	struct stp_stack_room *room = stp_stack_room(c);
	u32 frames = clamp_t(u32, READ_ONCE(depth), 1, stp_module.limits.backtrace);
	struct stp_profile_sample *sample;
	struct stp_stack *stack;
	char *end;

	room->kernel.room = frames;
	room->user.room = frames - stp_kernel_trace(c)->count;
	sample = (void *)stp_out_reserve(
		c, sizeof(*sample) + stp_stack_prepare(c, STP_STACK_KERNEL | STP_STACK_USER));
	if (!sample)
		return;
	*sample = (struct stp_profile_sample){ period, event, current->pid };
	stack = (struct stp_stack *)(sample + 1);
	end = stp_stack_put(c, (char *)stack);
	stp_string_copy(stack->command, current->group_leader->comm, sizeof(stack->command));
	stp_out_commit(c, STP_RECORD_PROFILE, end);
}

/* An idle CPU that serves the network or a disk is at work. */
STP_OPERATION(void, stp_profile_sample, struct stp_context *c)
{
	if (is_idle_task(current) && !keeps_idle && !in_serving_softirq())
		return;
	if (c->args && !READ_ONCE(is_paused) && is_profiled(current))
		write_sample(c, c->args[STP_PERF_SITE], c->args[STP_PERF_PERIOD] ?: 1);
}

/* A thread that blocked before a pause may wake during it, so those records go on. */
STP_OPERATION(void, stp_profile_switch, struct stp_context *c, s64 preempted, s64 next_task)
{
	struct task_struct *next = (struct task_struct *)next_task;
	unsigned int state = READ_ONCE(current->__state);
	bool blocks = !preempted && state != TASK_RUNNING && state != TASK_DEAD;
	bool lacks_work = is_idle_task(current) || (state & TASK_NOLOAD && !keeps_idle);
	u32 *thread;

	if (blocks && !lacks_work && !READ_ONCE(is_paused) && is_profiled(current))
		write_sample(c, 0, 0);
	if (is_idle_task(next) || !is_profiled(next))
		return;
	thread = (u32 *)stp_out_reserve(c, sizeof(*thread));
	if (!thread)
		return;
	*thread = next->pid;
	stp_out_commit(c, STP_RECORD_WAKE, (char *)(thread + 1));
}

/* Its row opens one more part. */
STP_OPERATION(void, stp_profile_switch_in_cgroup, struct stp_context *c, s64 preempted,
	      s64 next_task)
{
	stp_profile_switch(c, preempted, next_task);
}

/* Context, for the rest: a part's hooks. */

static int receive_settings(const void *data, u32 size)
{
	const struct stp_sampler_settings *settings = data;

	if (size != sizeof(*settings))
		return -EINVAL;
	if (settings->depth != depth && READ_ONCE(is_started) && !is_paused)
		return -EBUSY;
	WRITE_ONCE(depth, settings->depth);
	WRITE_ONCE(is_paused, settings->paused);
	keeps_idle = settings->keeps_idle;
	return 0;
}

static void start_sampler(void)
{
	WRITE_ONCE(is_started, true);
}

STP_PART(sampler) = {
	.name = "sampler",
	.start = start_sampler,
	.receive = receive_settings,
};
