/* What a handler asks of the place that it runs in, and the slow way out of it. */
#include "bpf/library.h"
#include "core/hit.h"

#define LONGEST_WAIT_NS 10000000

/* The most stack that the calls between two checks can take.  The translator sets it. */
extern u64 stp_stack_margin;

/* The wait ends as soon as the move can begin.  A hit that the loader runs would only hold it
 * up, so the loader makes the move before it runs another. */
static void give_heap_time(struct stp_context *c)
{
	u64 end = bpf_ktime_get_ns() + min_t(u64, stp_hit_of(c)->owed_ns, LONGEST_WAIT_NS);

	stp_hit_of(c)->owed_ns = 0;
	if (stp_is_loaders(c->site))
		HEADER->loader_owes_time = 1;
	else if (!stp_in_nmi())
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

/* The translator gives these handlers a result, so that a call of one links no begin or end probe.
 */
bool stp_hit(const struct stp_site *site, stp_handler *handler, void *regs, const u64 *args,
	     void *saved)
{
	struct stp_context *c = stp_running_context();

	if (!stp_quick_enter(c, site, site->flags))
		return false;
	c->regs = regs;
	c->saved = saved;
	stp_hit_of(c)->args[0] = args ? *args : 0;
	((s64(*)(struct stp_context *))(u64)handler)(c);
	stp_hit_of(c)->locks = 0;
	return stp_quick_leave(c);
}

/* The quick desk's context is not among those that are added up. */
void stp_count_skipped(enum stp_skip cause, u64 count)
{
	if (count)
		stp_count_skips(stp_context_number(STP_BPF_SLOW_DESK), cause, count);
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
