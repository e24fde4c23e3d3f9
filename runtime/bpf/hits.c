/* What a handler asks of the place that it runs in, and the slow way out of it. */
#include "bpf/library.h"

#define LONGEST_WAIT_NS 10000000

/* The most stack that the calls between two checks can take.  The translator sets it. */
extern u64 stp_stack_margin;

/* The wait ends as soon as the move can begin.  A timer's would only hold up the loader. */
static void give_heap_time(struct stp_context *c)
{
	u64 end = bpf_ktime_get_ns() + min_t(u64, stp_hit_of(c)->owed_ns, LONGEST_WAIT_NS);

	stp_hit_of(c)->owed_ns = 0;
	if (c->site->at.kind != STP_AT_TIMER && !stp_in_nmi())
		while (bpf_ktime_get_ns() < end && !READ_ONCE(HEADER->mover))
			;
}

s64 stp_bpf_finish_hit(struct stp_context *c)
{
	s64 is_complete;

	if (c->is_timed)
		stp_end_timing(c);
	c->is_timed = 0;
	is_complete = stp_finish_hit(c);
	if (c->is_owing)
		give_heap_time(c);
	c->is_owing = 0;
	return is_complete;
}

u64 stp_clock_ns(void)
{
	return bpf_ktime_get_ns();
}

int stp_stopping(void)
{
	return READ_ONCE(stp_state) >= STP_STATE_STOPPING;
}

int stp_stack_has_room(u32 bytes)
{
	u64 used = (u64)stp_running_context() - stp_frame_address();

	return used + stp_stack_margin <= stp_bpf_plan.stack_size;
}

/* The slow desk gives the CPU back by itself, and a loader that is killed takes the script along.
 */

void stp_breathe(struct stp_context *c)
{
}

void stp_let_others_run(void)
{
}

int stp_loader_was_killed(void)
{
	return 0;
}

u32 stp_cpus_online(void)
{
	return HEADER->cpus_online;
}

u64 stp_random_seed(void)
{
	return (u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
}
