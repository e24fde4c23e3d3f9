/* The locks that make a handler atomic.  Context: a handler.
 *
 * The script's lock has a share on each CPU, c->lock.  A hot handler takes its own CPU's share; a
 * handler that must see every CPU's data at rest takes them all.  Before it come the locks of the
 * globals that no hot handler uses, and after it those of the other globals and of array shards,
 * each in the order of the globals. */
#ifndef STP_LOCK_H
#define STP_LOCK_H

#include "stp_context.h"

/* In BPF, a holder can be interrupted: see bpf/waits.c. */
#ifdef STP_BPF
#include "stp_bpf_hit.h"
#define STP_COUNT_LOCKS(c, change) (*(volatile u32 *)&stp_hit_of(c)->locks += (change))
#define STP_HOLDERS_RUN_ON 0
int stp_holder_seems_stuck(const struct stp_context *c, u64 now, u64 *last_seen_running);
#else
#define STP_COUNT_LOCKS(c, change) ((void)0)
#define STP_HOLDERS_RUN_ON 1
#define stp_holder_seems_stuck(c, now, last_seen_running) ((void)(last_seen_running), 0)
#endif

/* These return 0, with the hit counted as skipped, if the wait passes MAXTRYLOCK. */
int stp_lock_wait(struct stp_context *c, u32 *lock);
int stp_lock_all(struct stp_context *c);

/* After stp_lock_all(), and every other lock: lets hot handlers run again, but no other caller of
 * that.  It sets c->lets_cpus_run until stp_unlock_all(). */
void stp_let_cpus_run(struct stp_context *c);
void stp_unlock_all(struct stp_context *c);

/* The acquire pairs with the release in stp_unlock(). */
STP_INLINE int stp_try_lock(u32 *lock)
{
	return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);
}

STP_INLINE int stp_lock(struct stp_context *c, u32 *lock)
{
	STP_COUNT_LOCKS(c, 1);
	return stp_likely(stp_try_lock(lock)) || stp_lock_wait(c, lock);
}

/* For the runtime's own locks, which are held for a moment.  In a module nothing stops their
 * holder, so taking one cannot fail.  In BPF it can, and the caller does without or skips the hit.
 */
int stp_spin_for(u32 *lock);

STP_INLINE int stp_lock_briefly(u32 *lock)
{
	STP_COUNT_LOCKS(stp_running_context(), 1);
	return stp_likely(stp_try_lock(lock)) || stp_spin_for(lock) || STP_HOLDERS_RUN_ON;
}

STP_INLINE int stp_lock_briefly_or_skip(u32 *lock)
{
	if (stp_lock_briefly(lock))
		return 1;
	stp_skip_hit(stp_running_context(), STP_SKIP_NMI);
	return 0;
}

/* The release pairs with stp_try_lock(). */
STP_INLINE void stp_unlock(u32 *lock)
{
	__atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

STP_INLINE void stp_end_brief_lock(u32 *lock)
{
	stp_unlock(lock);
	STP_COUNT_LOCKS(stp_running_context(), -1);
}

#endif
