/* Watchpoints that trap before the access: see providers/watchpoint.c. */
#include "cpu/bpf.h"
#include "providers/stepping.h"

static struct stp_stepping *stepping(void)
{
	return (struct stp_stepping *)stp_hit_of(stp_first_context_of(bpf_get_smp_processor_id()))
		->stepping;
}

/* At the trap: whether the hit is put off until the step ends. */
u64 stp_access_waits(struct stp_context *c, const struct stp_group *group)
{
	if (stp_are_users(c->regs))
		return false;
	stp_begin_step(stepping(), group->key, stp_hit_of(c)->regs[STP_IP]);
	return true;
}

/* At the end of any step, whose registers are at the hit's key. */
u64 stp_access_was_made(struct stp_context *c, const struct stp_group *group)
{
	stp_fetch_call_registers(c);
	return !stp_are_users(c->regs) &&
	       stp_end_step(stepping(), group->key, stp_hit_of(c)->regs[STP_IP]);
}
