/* Carries data from a call's entry to its return, for hooks that carry none themselves.
 *
 * An entry belongs to the thread that took it, and only that thread finds or releases it, so
 * nothing here locks.  `key` tells a thread's entries apart, as a stack pointer does. */
#ifndef STP_PROVIDERS_THREAD_STORE_H
#define STP_PROVIDERS_THREAD_STORE_H

#include "stp_types.h"

/* A zeroed struct is a closed store. */
struct stp_thread_store {
	char *entries;
	u32 mask, stride;
};

/* Makes room for entries of `size` bytes: KRETACTIVE of them, or a generous default.
 * Context: a part's hooks. */
int stp_thread_store_open(struct stp_thread_store *store, u32 size, const char *purpose);
void stp_thread_store_close(struct stp_thread_store *store);

/* Context, for all below: the thread itself, not an interrupt.  None sleeps or allocates. */

/* A new entry, aligned to 8 and not zeroed; NULL if there is no room.  The thread must not hold
 * one with this key. */
void *stp_thread_store_take(struct stp_thread_store *store, u64 key);

/* NULL if this thread holds no entry with that key. */
void *stp_thread_store_find(struct stp_thread_store *store, u64 key);

void stp_thread_store_release(void *entry);

#endif
