/* Where a watchpoint traps before the access, the kernel then steps over it.  An interrupt that
 * comes first uses up that step, and the access traps again.  These run on one CPU, with interrupts
 * off. */
#include "cpu/bpf.h"

static struct stp_access *last_access(const struct stp_context *c)
{
	return &stp_hit_of(stp_first_context_of(c->cpu))->last_access;
}

u64 stp_access_is_repeated(struct stp_context *c)
{
	struct stp_access *last = last_access(c);
	const u64 *regs = c->regs;

	if (last->is_interrupted && last->task == bpf_get_current_task()) {
		last->is_interrupted = last->ip != regs[STP_IP] || last->sp != regs[STP_SP];
		return !last->is_interrupted;
	}
	if (stp_interrupts_are_on(regs))
		*last = (struct stp_access){ bpf_get_current_task(), regs[STP_IP], regs[STP_SP] };
	return false;
}

void stp_note_interrupt(struct stp_context *c)
{
	struct stp_access *last = last_access(c);

	if (!last->task || last->is_interrupted)
		return;
	u64 regs = stp_peek_word(AREA_OF_CPU(c->cpu) + PER_CPU_OFFSET_OF(__irq_regs));

	last->is_interrupted = (stp_peek(regs, STP_FLAGS * sizeof(u64), 8) & STEP_FLAG) &&
			       stp_peek(regs, STP_IP * sizeof(u64), 8) == last->ip &&
			       stp_peek(regs, STP_SP * sizeof(u64), 8) == last->sp;
	if (!last->is_interrupted)
		last->task = 0;
}
