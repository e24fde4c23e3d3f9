#include "arch/spin.h"
#include "stp_lock.h"
#include "stp_module.h"

/* An NMI may have stopped code that the lock's holder needs, so it gives up sooner. */
#define NMI_PATIENCE_NS 20000000ULL
#define SPINS_BETWEEN_CLOCKS 64

static int spin_until(u32 *lock, u64 deadline)
{
	do {
		for (int i = 0; i < SPINS_BETWEEN_CLOCKS; i++) {
			if (!__atomic_load_n(lock, __ATOMIC_RELAXED) && stp_try_lock(lock))
				return 1;
			stp_pause();
		}
	} while (stp_clock_ns() < deadline);
	return 0;
}

int stp_lock_wait(struct stp_context *c, u32 *lock)
{
	u64 patience = stp_module.limits.lock_tries * stp_module.limits.lock_delay_us * 1000;
	u64 start = stp_ticks();
	int taken;

	if (stp_in_nmi() && patience > NMI_PATIENCE_NS)
		patience = NMI_PATIENCE_NS;
	taken = spin_until(lock, stp_clock_ns() + patience);
	c->waited_cycles += stp_ticks() - start;
	if (!taken)
		stp_skip_hit(c, STP_SKIP_LOCK);
	return taken;
}

static void unlock_below(u32 limit)
{
	for (u32 cpu = 0; cpu < limit; cpu++)
		if (stp_contexts[cpu])
			stp_unlock(&stp_contexts[cpu]->lock);
}

int stp_lock_all(struct stp_context *c)
{
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		if (stp_contexts[cpu] && !stp_lock(c, &stp_contexts[cpu]->lock)) {
			unlock_below(cpu);
			return 0;
		}
	}
	return 1;
}

void stp_unlock_all(void)
{
	unlock_below(stp_cpu_limit);
}
