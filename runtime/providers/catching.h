/* The step that catches a return, for hooks that take it in line: see returns.c.  Context: any. */
#ifndef STP_PROVIDERS_CATCHING_H
#define STP_PROVIDERS_CATCHING_H

#include <linux/kprobes.h>

#include "core/hit.h"
#include "providers/hook.h"

struct stp_return_pool {
	struct kretprobe kretprobe;
	struct stp_return_pool *next;
	struct stp_return_pool *in_nmi; /* serves in its place there */
	const struct stp_hook *hook;	/* of a plain kretprobe */
	u32 functions;
	bool registered;
};

/* The hook whose return is being caught, until an instance is found for it. */
DECLARE_PER_CPU(const struct stp_hook *, stp_catching);
DECLARE_PER_CPU(bool, stp_has_caught);

/* The kernel's current_kprobe, or NULL if the translator could not find it. */
extern struct kprobe *__percpu *stp_running_kprobe;

/* A caught return clears current_kprobe, which another kprobe's handler must find unchanged.  The
 * kprobe core sees to this itself for a hook that is a kprobe.  The return handler of a pool, in
 * this module or another, does not mind. */
static __always_inline bool stp_inside_a_kprobe(const struct stp_hook *hook)
{
	const struct kprobe *running;

	if (hook->way == STP_HOOK_KPROBE)
		return false;
	running = raw_cpu_read(*stp_running_kprobe);
	return unlikely(running) && (running->addr != hook->pool->kretprobe.kp.addr ||
				     !(running->flags & KPROBE_FLAG_DISABLED));
}

/* The kernel's objpool hands out a stale instance if an NMI returns one while the code that it
 * stopped was doing the same, so the two must not share a pool.  A breakpoint counts as an NMI
 * itself, but the code that it stopped is in none if that had interrupts on. */
static __always_inline struct kprobe *stp_kprobe_for(const struct stp_hook *hook,
						     struct pt_regs *regs)
{
	if (unlikely(in_nmi()) && (hook->way != STP_HOOK_KPROBE || arch_interrupts_were_off(regs)))
		return &hook->pool->in_nmi->kretprobe.kp;
	return &hook->pool->kretprobe.kp;
}

/* Interrupts are off.  Inside a hit, the hook's returns must have no entry halves to run. */
static __always_inline void stp_catch_undisturbed(const struct stp_hook *hook, struct pt_regs *regs)
{
	if (unlikely(__this_cpu_read(stp_catching)) || stp_inside_a_kprobe(hook)) {
		stp_count_skipped(STP_SKIP_REENTRANT, hook->end - hook->returns);
	} else {
		struct kprobe *kprobe = stp_kprobe_for(hook, regs);

		__this_cpu_write(stp_catching, hook);
		__this_cpu_write(stp_has_caught, false);
		kprobe->pre_handler(kprobe, regs);
		if (unlikely(!__this_cpu_read(stp_has_caught)))
			stp_count_skipped(STP_SKIP_NO_SLOT, hook->end - hook->returns);
		__this_cpu_write(stp_catching, NULL);
	}
}

#endif
