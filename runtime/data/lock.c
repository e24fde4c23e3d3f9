#include "stp_ticks.h"
#include "stp_lock.h"
#include "stp_module.h"

/* A trap may have stopped code that the lock's holder needs, so it gives up sooner. */
#define TRAP_PATIENCE_NS 20000000ULL

/* The kernel lowers perf_event_max_sample_rate, for everyone, once the last 128 of perf's NMIs
 * average 2.5 us.  So an NMI waits only briefly, and hardly at all if the last one did in vain. */
#define NMI_PATIENCE_NS 50000ULL
#define NMI_RETRY_NS 1000ULL
#define NMI_MEMORY_NS 100000000ULL

#define SPINS_BETWEEN_CLOCKS 16

static u32 report_lock;

static int spin_until(const struct stp_context *c, u32 *lock, u64 now, u64 deadline)
{
	u64 last_seen_running = now;

	do {
		for (int i = 0; i < SPINS_BETWEEN_CLOCKS; i++) {
			if (!__atomic_load_n(lock, __ATOMIC_RELAXED) && stp_try_lock(lock))
				return 1;
			stp_pause();
		}
		now = stp_clock_ns();
	} while (now < deadline && !stp_holder_seems_stuck(c, now, &last_seen_running));
	return 0;
}

static u64 usual_patience(void)
{
	return stp_module.limits.lock_tries * stp_module.limits.lock_delay_us * 1000;
}

static int wait_for(struct stp_context *c, u32 *lock)
{
	u64 patience = usual_patience(), start = stp_ticks(), now = stp_clock_ns();
	int is_nmi = stp_in_true_nmi();
	u64 most = stp_in_nmi() ? TRAP_PATIENCE_NS : patience;
	int taken;

	if (is_nmi)
		most = now < c->nmis_hurry_until ? NMI_RETRY_NS : NMI_PATIENCE_NS;
	c->is_waiting = 1;
	taken = spin_until(c, lock, now, now + (patience < most ? patience : most));
	c->is_waiting = 0;
	c->waited_cycles += stp_ticks() - start;
	if (!taken && is_nmi)
		c->nmis_hurry_until = now + NMI_MEMORY_NS;
	return taken;
}

int stp_spin_for(u32 *lock)
{
	if (!STP_HOLDERS_RUN_ON) {
		if (wait_for(stp_running_context(), lock))
			return 1;
		STP_COUNT_LOCKS(stp_running_context(), -1);
		return 0;
	}
	while (__atomic_load_n(lock, __ATOMIC_RELAXED) || !stp_try_lock(lock))
		stp_pause();
	return 1;
}

/* A wait that ends early is no fault of the script's, and does not count towards MAXSKIPPED. */
int stp_lock_wait(struct stp_context *c, u32 *lock)
{
	u64 start = stp_clock_ns();
	int gave_way;

	if (wait_for(c, lock))
		return 1;
	gave_way = !STP_HOLDERS_RUN_ON && stp_clock_ns() - start < usual_patience();
	stp_skip_hit(c, stp_in_true_nmi() || gave_way ? STP_SKIP_NMI : STP_SKIP_LOCK);
	return 0;
}

static void unlock_below(u32 limit)
{
	for (u32 cpu = 0; cpu < limit; cpu++)
		if (stp_contexts[cpu])
			stp_unlock(&stp_contexts[cpu]->lock);
}

int stp_lock_all(struct stp_context *c)
{
	if (!stp_lock(c, &report_lock))
		return 0;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		if (stp_contexts[cpu] && !stp_lock(c, &stp_contexts[cpu]->lock)) {
			unlock_below(cpu);
			stp_unlock(&report_lock);
			return 0;
		}
	}
	return 1;
}

void stp_let_cpus_run(struct stp_context *c)
{
	c->lets_cpus_run = 1;
	unlock_below(stp_cpu_limit);
}

void stp_unlock_all(struct stp_context *c)
{
	if (!c->lets_cpus_run)
		unlock_below(stp_cpu_limit);
	c->lets_cpus_run = 0;
	stp_unlock(&report_lock);
}
