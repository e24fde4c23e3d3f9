/* The locks that make a handler atomic.  Context: a handler, so interrupts are off.
 *
 * The script's lock has a share on each CPU, c->lock.  A hot handler takes its own CPU's share; a
 * handler that must see every CPU's data at rest takes them all.  After that come the locks of
 * single globals and of array shards, in the order of the globals. */
#ifndef STP_LOCK_H
#define STP_LOCK_H

#include "stp_context.h"

/* These return 0, with the hit counted as skipped, if the wait passes MAXTRYLOCK. */
int stp_lock_wait(struct stp_context *c, u32 *lock);
int stp_lock_all(struct stp_context *c);

void stp_unlock_all(void);

/* The acquire pairs with the release in stp_unlock(). */
STP_INLINE int stp_try_lock(u32 *lock)
{
	return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);
}

STP_INLINE int stp_lock(struct stp_context *c, u32 *lock)
{
	return stp_likely(stp_try_lock(lock)) || stp_lock_wait(c, lock);
}

/* For the runtime's own locks, which are held for a moment.  Their holder has interrupts off, and a
 * hit that interrupts it by NMI is skipped, so it always gets to the unlock. */
void stp_spin_for(u32 *lock);

STP_INLINE void stp_lock_briefly(u32 *lock)
{
	if (stp_unlikely(!stp_try_lock(lock)))
		stp_spin_for(lock);
}

STP_INLINE void stp_unlock(u32 *lock)
{
	__atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

#endif
