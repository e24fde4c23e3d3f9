/* An open-addressed table whose places are claimed by writing the owner into them. */
#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/kernel.h>
#include <asm/current.h>

#include "providers/thread_store.h"
#include "stp_context.h"
#include "stp_module.h"

/* An entry is within this many places of its hash, which bounds the cost of a search. */
#define WINDOW 64
#define USUAL_BYTES (512 * 1024)
#define LEAST_ENTRIES 4096

struct place {
	struct task_struct *owner;
	u64 key;
	char data[];
};

int stp_thread_store_open(struct stp_thread_store *store, u32 size, const char *purpose)
{
	u32 stride = sizeof(struct place) + round_up(size, 8);
	u64 count = 2 * stp_module.limits.return_slots;

	if (!count)
		count = max_t(u64, rounddown_pow_of_two(USUAL_BYTES / stride | 1), LEAST_ENTRIES);
	count = roundup_pow_of_two(max_t(u64, count, WINDOW));
	store->mask = count - 1;
	store->stride = stride;
	store->entries = stp_alloc(count * stride, -1, purpose);
	return store->entries ? 0 : -ENOMEM;
}

void stp_thread_store_close(struct stp_thread_store *store)
{
	stp_free(store->entries);
	store->entries = NULL;
}

static struct place *place_at(const struct stp_thread_store *store, u32 index)
{
	return (struct place *)(store->entries + (u64)(index & store->mask) * store->stride);
}

static u32 home_of(u64 key)
{
	return hash_64((unsigned long)current + key, 32) >> 8;
}

void *stp_thread_store_take(struct stp_thread_store *store, u64 key)
{
	u32 home = home_of(key);

	for (u32 i = 0; i < WINDOW; i++) {
		struct place *place = place_at(store, home + i);

		if (!READ_ONCE(place->owner) && !cmpxchg(&place->owner, NULL, current)) {
			place->key = key;
			return place->data;
		}
	}
	return NULL;
}

void *stp_thread_store_find(struct stp_thread_store *store, u64 key)
{
	u32 home = home_of(key);

	for (u32 i = 0; i < WINDOW; i++) {
		struct place *place = place_at(store, home + i);

		if (READ_ONCE(place->owner) == current && place->key == key)
			return place->data;
	}
	return NULL;
}

void stp_thread_store_release(void *entry)
{
	struct place *place = (struct place *)((char *)entry - sizeof(*place));

	/* Pairs with stp_thread_store_take() by the next owner, whose writes must follow our reads.
	 */
	smp_store_release(&place->owner, NULL);
}
