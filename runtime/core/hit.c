/* The slow ways into a handler, and what a handler asks of the kernel that it runs in. */
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "core/buffers.h"
#include "core/hit.h"

unsigned long stp_stack_margin __read_mostly;
unsigned long stp_gate __read_mostly = ULONG_MAX;

u64 stp_clock_ns(void)
{
	return ktime_get_mono_fast_ns();
}

int stp_in_nmi(void)
{
	return !!in_nmi();
}

int stp_in_true_nmi(void)
{
	return in_nmi() >> NMI_SHIFT > raw_cpu_read(stp_this_context)->traps;
}

int stp_stack_has_room(u32 bytes)
{
	unsigned long need = bytes + stp_stack_margin;
	unsigned long left = stp_task_stack_left();
	unsigned long here = stp_stack_pointer();
	char byte;

	if (left < THREAD_SIZE)
		return left >= need;

	/* The bounds of the other stacks are not exported, but a guard page lies below each. */
	if (need >= THREAD_SIZE)
		return 0;
	for (unsigned long page = here & PAGE_MASK; page > here - need; page -= PAGE_SIZE) {
		if (copy_from_kernel_nofault(&byte, (void *)(page - 1), 1))
			return 0;
	}
	return 1;
}

u32 stp_cpus_online(void)
{
	return num_online_cpus();
}

u64 stp_random_seed(void)
{
	return get_random_u64();
}

void stp_let_others_run(void)
{
	cond_resched();
}

int stp_loader_was_killed(void)
{
	return fatal_signal_pending(current);
}

void stp_breathe(struct stp_context *c)
{
	if (!c->may_sleep)
		return;
	cond_resched();
	if (stp_loader_was_killed())
		stp_fail(c, "the loader was killed");
}

struct stp_context *stp_running_context(void)
{
	/* Begin, end and error probes may move between CPUs, but nothing else runs beside them. */
	for (u32 cpu = 0; preemptible() && cpu < stp_cpu_limit; cpu++)
		if (stp_contexts[cpu] && stp_contexts[cpu]->may_sleep)
			return stp_contexts[cpu];
	return raw_cpu_read(stp_this_context);
}

void stp_count_skipped(enum stp_skip cause, u64 count)
{
	if (count)
		stp_count_skips(raw_cpu_read(stp_this_context), cause, count);
}

/* The run may stop while it starts, and then the gate must end up shut.  The exchange is a full
 * barrier, and pairs with the change of state and with stp_enter() in hit.h. */
void stp_move_gate(void)
{
	u32 state;

	do {
		state = READ_ONCE(stp_state);
		xchg(&stp_gate, state == STP_STATE_RUNNING ? stp_stack_margin : ULONG_MAX);
	} while (state != READ_ONCE(stp_state));
}

void stp_refuse_hit(struct stp_context *c, unsigned long flags)
{
	bool is_running = READ_ONCE(stp_gate) != ULONG_MAX;

	if (is_running && c->busy)
		stp_count_skips(c, STP_SKIP_REENTRANT, 1);
	else if (is_running &&
		 stp_task_stack_left() < stp_stack_margin + 512) /* our caller had more */
		stp_count_skips(c, STP_SKIP_STACK, 1);
	local_irq_restore(flags);
}

bool stp_leave_unfinished(struct stp_context *c)
{
	bool completed = true;

	if (likely(!c->failed))
		stp_out_publish(c);
	else
		completed = stp_finish_hit(c);
	stp_let_go(c);
	return completed;
}

bool stp_run_timed(struct stp_context *c, stp_handler *handler)
{
	stp_start_timing(c);
	handler(c);
	stp_end_timing(c);
	return stp_leave(c);
}

struct stp_context *stp_borrow_context(void)
{
	/* This CPU is online, so it has a buffer; and that stays when the caller moves on. */
	struct stp_context *c = raw_cpu_read(stp_this_context);

	c->may_sleep = 1;
	c->regs = c->saved = NULL;
	c->args = NULL;
	return c;
}

void stp_return_context(struct stp_context *c)
{
	stp_finish_hit(c);
	c->may_sleep = 0;
}
