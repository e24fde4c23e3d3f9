/* The records of stap-profile: tapsets/profile.stp. */
#include "providers/perf/tasks.h"
#include "stp_module.h"
#include "stp_operations.h"
#include "stp_out.h"
#include "stp_perf.h"
#include "symbols/stack.h"

static u32 depth;
static bool is_paused, is_started, keeps_idle, by_thread;

/* Context, for these five: a handler, NMI included. */

/* Pairs with receive_settings(): a sample after a pause has the new depth. */
static bool is_sampling(void)
{
	return !__atomic_load_n(&is_paused, __ATOMIC_ACQUIRE);
}

static void write_sample(struct stp_context *c, u32 thread, u32 event, u64 period)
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
	*sample = (struct stp_profile_sample){ period, event, thread };
	stack = (struct stp_stack *)(sample + 1);
	end = stp_stack_put(c, (char *)stack);
	if (!by_thread)
		stp_name_own_process(stack->command);
	stp_out_commit(c, STP_RECORD_PROFILE, end);
}

/* An idle CPU that serves the network or a disk is at work. */
STP_OPERATION(void, stp_profile_sample, struct stp_context *c)
{
	u64 task = stp_task_current(c);
	u32 thread = stp_thread_number(task);

	if (!thread && !keeps_idle && !stp_serves_softirq())
		return;
	if (c->site->at.kind == STP_AT_PERF && is_sampling() && stp_is_profiled(task))
		write_sample(c, thread, c->args[STP_PERF_SITE], c->args[STP_PERF_PERIOD] ?: 1);
}

/* A thread that blocked before a pause may wake during it, so those records go on. */
STP_OPERATION(void, stp_profile_switch, struct stp_context *c, s64 preempted, s64 next_task)
{
	enum stp_task_state state = preempted ? STP_TASK_RUNS_ON : stp_own_state();
	u64 task = stp_task_current(c);
	u32 *thread;

	if ((state == STP_TASK_BLOCKS || (state == STP_TASK_AWAITS_WORK && keeps_idle)) &&
	    is_sampling() && stp_is_profiled(task) && stp_thread_number(task))
		write_sample(c, stp_thread_number(task), 0, 0);
	if (!stp_is_profiled(next_task) || !stp_thread_number(next_task))
		return;
	thread = (u32 *)stp_out_reserve(c, sizeof(*thread));
	if (!thread)
		return;
	*thread = stp_thread_number(next_task);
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

	if (size == sizeof(struct stp_sampler_naming)) {
		by_thread = ((const struct stp_sampler_naming *)data)->by_thread;
		return 0;
	}
	if (size != sizeof(*settings))
		return -EINVAL;
	if (settings->depth != depth && READ_ONCE(is_started) && !is_paused)
		return -EBUSY;
	WRITE_ONCE(depth, settings->depth);
	__atomic_store_n(&is_paused, settings->paused, __ATOMIC_RELEASE); /* for is_sampling() */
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
