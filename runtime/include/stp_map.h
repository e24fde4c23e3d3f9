/* Arrays.  Context: a handler that holds the locks which the translator chose.
 *
 * An array is a chained hash table over rows that are all allocated before any probe is armed.
 * The script's C defines each array's row and looks keys up itself; the rest is here.  How
 * handlers share an array is one of:
 *  - plain: they take turns.
 *  - sharded: a handler that uses one key locks that key's shard.
 *  - split: hot handlers find rows with no lock and add to their own CPU's share of the value.
 *    Rows are removed, and shares gathered, only while no hot handler runs. */
#ifndef STP_MAP_H
#define STP_MAP_H

#include "stp_stat.h"
#include "stp_string.h"

#define STP_SHARDS 64

/* The keys and the value follow. */
struct stp_row {
	struct stp_row *chain;
	u32 hash;
	u32 index; /* in the array's rows, and so in each CPU's shares */
	struct stp_row *older, *newer;
	u64 stamp; /* rises in the order that rows were added */
};

struct stp_shard {
	u32 lock;
	u32 spare_lock; /* guards `spare`, which other shards draw on; nothing nests inside it */
	struct stp_row *oldest, *newest;
	struct stp_row *spare;
} __attribute__((__aligned__(64)));

struct stp_key {
	u32 offset; /* in the row */
	u32 is_string;
};

struct stp_map {
	/* Set by the runtime */
	struct stp_row **buckets;
	u32 bucket_mask, shard_mask;
	struct stp_shard *shards;
	char *rows;

	/* Set by the script */
	const char *name;
	const struct stp_key *keys;
	const struct stp_stat_layout *stat; /* NULL unless it holds statistics */
	u32 key_count, capacity, row_size;
	u32 value_offset, value_size;
	u32 walks;	   /* how many ordered walks may be under way at once */
	u64 shares_offset; /* if split: where in each context's own[] its shares are pointed to */
	u8 holds_strings, wraps, is_sharded, is_split;
	u8 is_sized; /* by its declaration, so MAXMAPENTRIES does not apply */

	/* Written as rows come and go, so kept away from what every hit reads. */
	u32 rows_used __attribute__((__aligned__(64)));
	u64 clock;
	u64 times_emptied;
	struct stp_walk_entry *walk_space;
	u64 walk_space_used;
};

/* The acquire pairs with the release in stp_map_add_split(), for split arrays. */
STP_INLINE struct stp_row *stp_map_chain(const struct stp_map *map, u32 hash)
{
	return __atomic_load_n(&map->buckets[hash & map->bucket_mask], __ATOMIC_ACQUIRE);
}

STP_INLINE struct stp_shard *stp_map_shard(const struct stp_map *map, u32 hash)
{
	return &map->shards[hash & map->shard_mask];
}

/* Each adds a row for keys that were not found, or raises an error and returns NULL if the array is
 * full.  The caller of the first sets the row's keys and empties its value. */
struct stp_row *stp_map_add(struct stp_context *c, struct stp_map *map, u32 hash);
struct stp_row *stp_map_add_split(struct stp_context *c, struct stp_map *map, u32 hash,
				  const union stp_value *keys);

/* Brings the shares of a split array's row into its value.  Both accept a NULL row. */
struct stp_row *stp_map_gather(struct stp_map *map, struct stp_row *row);
void stp_map_remove(struct stp_map *map, struct stp_row *row);

/* The rows whose key n equals keys[n], for each bit n of `given`.  All zero is every row. */
struct stp_slice {
	const union stp_value *keys;
	u32 given;
};

int stp_row_in_slice(const struct stp_map *map, const struct stp_row *row, struct stp_slice slice);
s64 stp_map_has_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice);
void stp_map_remove_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice);

struct stp_order {
	s32 direction; /* 1 rising, -1 falling, 0 as the rows were added */
	u32 key;       /* from 1; 0 is the value */
	enum stp_extractor extractor;
};

struct stp_walk_entry {
	union stp_value by;
	struct stp_row *row;
};

/* A foreach.  The translator sees to it that the array is at most emptied meanwhile. */
struct stp_walk {
	struct stp_map *map;
	struct stp_slice slice;
	struct stp_row *next;	     /* when following the rows as they were added */
	struct stp_walk_entry *heap; /* otherwise */
	u64 times_emptied;
	u32 left, taken;
	s32 direction;
	u8 by_string;
};

/* May raise an error.  stp_walk_end() must follow either way. */
struct stp_walk stp_walk_start(struct stp_context *c, struct stp_map *map, struct stp_slice slice,
			       struct stp_order order);

/* The next row, with its shares gathered; NULL after the last. */
struct stp_row *stp_walk_next(struct stp_walk *walk);

STP_INLINE void stp_walk_end(struct stp_walk *walk)
{
	if (walk->taken)
		walk->map->walk_space_used -= walk->taken;
}

#endif
