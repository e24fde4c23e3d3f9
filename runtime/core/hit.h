/* The way into and out of a handler, for providers. */
#ifndef STP_CORE_HIT_H
#define STP_CORE_HIT_H

#include "compat/basics.h"
#include "core/session.h"

/* Counts hits that never reached stp_hit().  Context: any. */
void stp_count_skipped(enum stp_skip cause, u64 count);

#ifdef STP_BPF

/* As below, for a program that has claimed a context.  `args` is one word, and `regs` is NULL or
 * the context's own copy. */
bool stp_hit(const struct stp_site *site, stp_handler *handler, void *regs, const u64 *args,
	     void *saved);

#else

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "core/stack.h"

/* The parts of stp_hit().  A provider uses them only to do more before the hit is left. */
DECLARE_PER_CPU(struct stp_context *, stp_this_context);
extern unsigned long stp_stack_margin;
extern unsigned long stp_gate; /* a hit needs more stack than this: all of it, unless running */
void stp_refuse_hit(struct stp_context *c, unsigned long flags) __cold; /* it restores those */
bool stp_run_timed(struct stp_context *c, stp_handler *handler);	/* these two also leave */
bool stp_leave_unfinished(struct stp_context *c);

/* Hits are counted by the countdown to the next timed one, which costs nothing.  A kernel that is
 * built to check itself, and so is slow anyway, counts them here too, and the two must agree. */
#define STP_COUNTS_TWICE IS_ENABLED(CONFIG_PROVE_LOCKING)

/* A site that is neither slow nor a return needs no test of its flags and nothing saved, and so may
 * take a shorter way, such as stp_quick_hit(). */
static inline bool stp_is_quick(const struct stp_site *site)
{
	return !(site->flags & (STP_SITE_SLOW | STP_SITE_RETURN));
}

STP_INLINE void stp_let_go(struct stp_context *c)
{
	unsigned long flags = c->irq_flags;

	barrier();
	c->busy = 0;
	local_irq_restore(flags);
}

STP_INLINE bool stp_leave(struct stp_context *c)
{
	if (unlikely(c->unfinished))
		return stp_leave_unfinished(c);
	stp_let_go(c);
	return true;
}

/* Returns false if the hit is refused.  Otherwise interrupts are off until it is left. */
STP_INLINE bool stp_enter(struct stp_context **context, const struct stp_site *site, void *regs,
			  const u64 *args)
{
	struct stp_context *c;
	unsigned long flags;

	local_irq_save(flags);
	*context = c = raw_cpu_read(stp_this_context);

	/* Pairs with stp_move_gate() in hit.c. */
	if (unlikely(stp_task_stack_left() <= smp_load_acquire(&stp_gate) || c->busy)) {
		stp_refuse_hit(c, flags);
		return false;
	}

	/* An NMI that comes between the test and this store has left again before it.  Only this
	 * CPU reads `busy`, so both barriers are for the compiler alone. */
	c->busy = 1;
	barrier();
	c->site = site;
	c->regs = regs;
	if (!__builtin_constant_p(!args) || args)
		c->args = args;
	c->irq_flags = flags;
	if (STP_COUNTS_TWICE)
		c->recounted++;
	return true;
}

enum stp_hit_way {
	STP_HIT_ANY,
	STP_HIT_NOT_SLOW,
	STP_HIT_QUICK,
};

STP_INLINE bool stp_guarded_hit(const struct stp_site *site, stp_handler *handler, void *regs,
				const u64 *args, void *saved, enum stp_hit_way way)
{
	struct stp_context *c;

	if (!stp_enter(&c, site, regs, args))
		return false;
	if (way != STP_HIT_QUICK)
		c->saved = saved;
	if (unlikely(--c->untimed < 0 || (way == STP_HIT_ANY && site->flags & STP_SITE_SLOW)))
		return stp_run_timed(c, handler);
	handler(c);
	return stp_leave(raw_cpu_read(stp_this_context)); /* which is cheaper than keeping it */
}

/* Runs `handler`, which is the site's own or its entry handler, if the script is running and this
 * CPU is in no other handler.  It accounts for the hit, reports an error and publishes records.
 * Returns true if the handler ran to its end: it was not skipped, and raised no error.
 * Context: any, NMI included, with RCU watching; preemption and interrupts may be on. */
STP_INLINE bool stp_hit(const struct stp_site *site, stp_handler *handler, void *regs,
			const u64 *args, void *saved)
{
	return stp_guarded_hit(site, handler, regs, args, saved, STP_HIT_ANY);
}

STP_INLINE void stp_quick_hit(const struct stp_site *site, stp_handler *handler, void *regs,
			      const u64 *args)
{
	stp_guarded_hit(site, handler, regs, args, NULL, STP_HIT_QUICK);
}

/* A script gives this name to the handler of a part's first site, or of its first return.  The part
 * can then call it directly, where a pointer would go through a retpoline. */
#define STP_FIRST_HANDLER(name)                                                                    \
	stp_handler name;                                                                          \
	void __weak name(struct stp_context *c)                                                    \
	{                                                                                          \
	}

/* Around a hit that comes by a breakpoint: 1 before it, and -1 after.  Preemption is off. */
STP_INLINE void stp_count_trap(int change)
{
	if (in_nmi())
		raw_cpu_read(stp_this_context)->traps += change;
}

#endif
#endif
