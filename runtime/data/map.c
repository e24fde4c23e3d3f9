/* Adding and removing an array's rows. */
#include "arch/spin.h"
#include "stp_checks.h"
#include "stp_lock.h"
#include "stp_map.h"
#include "stp_module.h"

/* For locks held over a few stores.  Their holder has interrupts off, and a hit that interrupts
 * it by NMI is skipped, so it always gets to the unlock. */
STP_INLINE void lock_briefly(u32 *lock)
{
	while (stp_unlikely(!stp_try_lock(lock)))
		stp_pause();
}

STP_INLINE struct stp_row *take_spare(struct stp_shard *shard)
{
	struct stp_row *row;

	if (!__atomic_load_n(&shard->spare, __ATOMIC_RELAXED))
		return STP_NULL;
	lock_briefly(&shard->spare_lock);
	row = shard->spare;
	if (row)
		shard->spare = row->chain;
	stp_unlock(&shard->spare_lock);
	return row;
}

/* A row that was never used, or else one that another shard has to spare. */
static struct stp_row *take_elsewhere(struct stp_map *map)
{
	struct stp_row *row = STP_NULL;

	if (__atomic_load_n(&map->rows_used, __ATOMIC_RELAXED) < map->capacity) {
		u32 index = __atomic_fetch_add(&map->rows_used, 1, __ATOMIC_RELAXED);

		if (index < map->capacity) {
			row = (struct stp_row *)(map->rows + (u64)index * map->row_size);
			row->index = index;
		}
	}
	for (u32 i = 0; !row && i <= map->shard_mask; i++)
		row = take_spare(&map->shards[i]);
	return row;
}

/* When the key's own shard has no row to spare. */
static __attribute__((__noinline__)) struct stp_row *take_rarely(struct stp_context *c,
								 struct stp_map *map)
{
	struct stp_row *row = take_elsewhere(map);

	if (row)
		return row;
	if (map->wraps) {
		stp_map_remove(map, map->shards->oldest);
		return take_spare(map->shards);
	}
	stp_fail_at_limit(
		c,
		"Array overflow: '%s' is full at %u rows; %s 'global %s[N]', or let it drop old "
		"rows with 'global %s%%'",
		map->name, map->capacity,
		map->is_sized ? "raise its size limit with"
			      : "raise that with -DMAXMAPENTRIES=N or",
		map->name, map->name);
	return STP_NULL;
}

STP_INLINE struct stp_row *take_row(struct stp_context *c, struct stp_map *map, u32 hash)
{
	struct stp_shard *shard = stp_map_shard(map, hash);
	struct stp_row *row = take_spare(shard);

	if (stp_unlikely(!row))
		row = take_rarely(c, map);
	if (stp_unlikely(!row))
		return STP_NULL;
	row->hash = hash;
	row->stamp = map->is_sharded ? stp_ticks() : ++map->clock;
	row->older = shard->newest;
	row->newer = STP_NULL;
	*(shard->newest ? &shard->newest->newer : &shard->oldest) = row;
	shard->newest = row;
	row->chain = map->buckets[hash & map->bucket_mask];
	return row;
}

struct stp_row *stp_map_add(struct stp_context *c, struct stp_map *map, u32 hash)
{
	struct stp_row *row = take_row(c, map, hash);

	if (row)
		map->buckets[hash & map->bucket_mask] = row;
	return row;
}

static void fill(const struct stp_map *map, struct stp_row *row, const union stp_value *keys)
{
	for (u32 i = 0; i < map->key_count; i++) {
		char *key = (char *)row + map->keys[i].offset;

		if (map->keys[i].is_string)
			stp_string_copy(key, keys[i].text, stp_module.limits.string_size);
		else
			*(s64 *)key = keys[i].number;
	}
	__builtin_memset((char *)row + map->value_offset, 0, map->value_size);
}

/* Several CPUs may miss the same key at once, so each looks again when its turn comes. */
struct stp_row *stp_map_add_split(struct stp_context *c, struct stp_map *map, u32 hash,
				  const union stp_value *keys)
{
	struct stp_slice all = { .keys = keys, .given = ~0U };
	struct stp_row *row;

	lock_briefly(&map->shards->lock);
	row = stp_map_chain(map, hash);
	while (row && !(row->hash == hash && stp_row_in_slice(map, row, all)))
		row = row->chain;
	if (!row && (row = take_row(c, map, hash))) {
		fill(map, row, keys);
		/* Pairs with the acquire in stp_map_chain(): whoever finds the row sees its keys.
		 */
		__atomic_store_n(&map->buckets[hash & map->bucket_mask], row, __ATOMIC_RELEASE);
	}
	stp_unlock(&map->shards->lock);
	return row;
}

struct stp_row *stp_map_gather(struct stp_map *map, struct stp_row *row)
{
	for (u32 cpu = 0; row && cpu < stp_cpu_limit; cpu++) {
		char *shares;

		if (!stp_contexts[cpu])
			continue;
		shares = *(char **)(stp_contexts[cpu]->own + map->shares_offset);
		stp_gather((s64 *)((char *)row + map->value_offset),
			   (s64 *)(shares + (u64)row->index * map->value_size), map->stat);
	}
	return row;
}

void stp_map_remove(struct stp_map *map, struct stp_row *row)
{
	struct stp_shard *shard;
	struct stp_row **link;

	if (!row)
		return;
	if (map->is_split)
		stp_map_gather(map, row); /* which leaves the shares empty for the next key */
	shard = stp_map_shard(map, row->hash);
	for (link = &map->buckets[row->hash & map->bucket_mask]; *link != row;)
		link = &(*link)->chain;
	*link = row->chain;
	*(row->older ? &row->older->newer : &shard->oldest) = row->newer;
	*(row->newer ? &row->newer->older : &shard->newest) = row->older;
	lock_briefly(&shard->spare_lock);
	row->chain = shard->spare;
	shard->spare = row;
	stp_unlock(&shard->spare_lock);
}

int stp_row_in_slice(const struct stp_map *map, const struct stp_row *row, struct stp_slice slice)
{
	for (u32 i = 0; i < map->key_count; i++) {
		const char *key = (const char *)row + map->keys[i].offset;

		if (!(slice.given >> i & 1))
			continue;
		if (map->keys[i].is_string ? !stp_string_equal(key, slice.keys[i].text,
							       stp_module.limits.string_size)
					   : *(const s64 *)key != slice.keys[i].number)
			return 0;
	}
	return 1;
}

/* Returns whether any row is in the slice. */
static int search(struct stp_context *c, struct stp_map *map, struct stp_slice slice, int remove)
{
	u32 seen = 0;
	int found = 0;

	for (u32 i = 0; i <= map->shard_mask; i++) {
		struct stp_row *row = map->shards[i].oldest;

		for (struct stp_row *next; row && (remove || !found); row = next, seen++) {
			next = row->newer;
			if (!stp_row_in_slice(map, row, slice))
				continue;
			found = 1;
			if (remove)
				stp_map_remove(map, row);
		}
	}
	/* Emptying the array was paid for as it filled. */
	if (slice.given && !c->may_sleep)
		c->budget -= seen / STP_ROWS_A_UNIT;
	return found;
}

s64 stp_map_has_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice)
{
	return search(c, map, slice, 0);
}

void stp_map_remove_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice)
{
	map->times_emptied += !slice.given;
	search(c, map, slice, 1);
}
