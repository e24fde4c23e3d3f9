/* When a hit must not go on waiting for a lock.
 *
 * Handlers run with interrupts on.  So the holder may have been interrupted by code that wants one
 * of the kernel's own locks, which the waiter holds: the scheduler's tracepoints often do.  Neither
 * can then go on until the waiter gives up.  Nothing shows that for certain, so it goes by the
 * signs. */
#include "cpu/bpf.h"
#include "stp_lock.h"

#define PERF_TYPE_SOFTWARE 1

/* For how long the holder may be in an interrupt, by whether the waiter seems to hold such a lock
 */
#define LOCKED_PATIENCE_NS 500000
#define PATIENCE_NS 20000000

int stp_in_nmi(void)
{
	return stp_hit_of(stp_running_context())->level || stp_in_true_nmi();
}

static bool holds_locks(const struct stp_context *c)
{
	return READ_ONCE(stp_hit_of(c)->locks) > READ_ONCE(c->is_waiting);
}

/* A hit that has interrupted the holder of a lock cannot wait, any more than an NMI can. */
int stp_in_true_nmi(void)
{
	const struct stp_context *c = stp_running_context(), *below = c;

	for (u32 level = stp_hit_of(c)->level; level; level--) {
		below = (const void *)below - stp_bpf_plan.context_size;
		if (holds_locks(below))
			return 1;
	}
	return c->site && c->site->at.kind == STP_AT_PERF &&
	       c->site->at.perf.type != PERF_TYPE_SOFTWARE;
}

/* Such a hit runs with interrupts off, but has come where they were on. */
static bool is_by_interrupt(const struct stp_context *c)
{
	u32 kind = c->site ? c->site->at.kind : STP_AT_NOTHING;

	if (!kind)
		return false;
	return stp_is_loaders(c->site) || kind == STP_AT_PROFILE || kind == STP_AT_PERF;
}

/* Gives 0 if there is none, and else a number that changes as they go through long loops. */
static u64 interrupted_holders(const struct stp_context *waiter)
{
	u64 sign = 0;

	for (u32 hot = 0; hot < HEADER->cpus * STP_BPF_LEVELS; hot++) {
		const struct stp_context *c = stp_contexts[hot];

		if (c->writer->cpu != waiter->writer->cpu && holds_locks(c) &&
		    !is_by_interrupt(c) && stp_preempt_count_of(c->writer->cpu) & IN_INTERRUPT)
			sign += 2 * READ_ONCE(c->budget) + 1;
	}
	return sign;
}

/* The kernel itself adds one to the count for most hooks. */
static bool seems_to_hold_locks(const struct stp_context *c)
{
	u32 count = stp_preempt_count_of(c->writer->cpu);

	return is_by_interrupt(c) ? count & SOFTIRQS_OFF : count > 1;
}

int stp_holder_seems_stuck(const struct stp_context *c, u64 now, u64 *last_seen_running)
{
	u64 waited = now - *last_seen_running, *last_sign = &stp_hit_of(c)->holders, sign;

	if (waited < LOCKED_PATIENCE_NS / 4 ||
	    (c->site && c->site->flags & (STP_SITE_SYSCALL | STP_SITE_USER)))
		return 0;
	sign = interrupted_holders(c);
	if (sign && sign == *last_sign)
		return waited > (seems_to_hold_locks(c) ? LOCKED_PATIENCE_NS : PATIENCE_NS);
	*last_sign = sign;
	*last_seen_running = now;
	return 0;
}
