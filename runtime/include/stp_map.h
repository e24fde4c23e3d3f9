/* Arrays.  Context: a handler that holds the locks which the translator chose.
 *
 * An array is a chained hash table over rows that never move.  Its buckets come in segments, and
 * whoever adds a row splits one segment when they are due, so growing needs no pause.  All memory
 * comes from data/heap.h.  The script's C defines each array's row and looks keys up itself; the
 * rest is here.  How handlers share an array is one of:
 *  - plain: they take turns.
 *  - sharded: a handler locks the shard of the key that it uses.  If the array wraps, each shard
 *    drops its own oldest row.
 *  - split: hot handlers find rows with no lock and add to their own CPU's share of the value.
 *    Rows are removed, and shares gathered, only while no hot handler runs; or else, if the array
 *    is handed over, in a table that those no longer use. */
#ifndef STP_MAP_H
#define STP_MAP_H

#include "stp_ticks.h"
#include "stp_limits.h"
#include "stp_lock.h"
#include "stp_stat.h"
#include "stp_string.h"

/* From its top, a hash picks a bucket in a segment, a shard, and that shard's segment. */
#define STP_BUCKET_BITS 8
#define STP_SHARD_BITS 6
#define STP_SEGMENT_BITS 18
#define STP_SHARDS (1U << STP_SHARD_BITS)

/* The keys and the value follow.  A string is a pointer to a copy that the row owns. */
struct stp_row {
	struct stp_row *chain;
	u32 hash;
	u32 adds; /* if split: counts the first few */
	struct stp_row *older, *newer;
	u64 stamp; /* rises in the order that rows were added */
};

struct stp_split_row {
	struct stp_row head;
	s64 **shares; /* by CPU; NULL for one that has none yet */
};

/* The shards of an array that is handed over.  All but adding is done to the first. */
enum stp_table {
	STP_WHOLE,
	STP_LIVE,
	STP_ASIDE,
	STP_TABLES
};

/* Any other array that is not sharded has one. */
struct stp_shard {
	struct stp_row ***directory; /* of segments; one that is yet to split is there twice */
	u32 mask, segments;

	/* Written as rows come and go, so kept away from what every hit reads. */
	u32 lock __attribute__((__aligned__(64)));
	u32 spare_lock; /* guards `spare` and `emptied`, where other shards draw on them */
	struct stp_row *oldest, *newest;
	struct stp_row *spare;	 /* these two are linked by `newer` */
	struct stp_row *emptied; /* as spare, but still with their strings and sums */
	u64 clock;
	u32 rows_made;
	u32 rows_held;		  /* counted only if the array is handed over */
	struct stp_row *unlisted; /* as spare, but freed while spare_lock could not be had */
};

struct stp_key {
	u32 offset; /* in the row */
	u8 is_string, is_marked;
};

struct stp_map {
	/* Set by the script */
	const char *name;
	struct stp_shard *shards;
	const struct stp_key *keys;
	const struct stp_stat_layout *stat; /* NULL unless it holds statistics */
	u32 key_count, capacity, row_size;
	u32 value_offset, value_size;
	u8 sizing;
	u8 strings; /* among the keys and the value */
	u8 holds_strings, holds_marks, wraps, is_sharded, is_split, is_handed_over;
	u8 lends_rows; /* it is sharded and has a size, so one shard may need the rows of another */
	u8 is_ordered; /* some foreach must put its rows in order */
	u8 is_live;    /* more than begin, end and error probes change it */
	u8 fills_in_report; /* a timer or its like adds rows in a loop */

	/* Set by the runtime */
	u32 lock __attribute__((__aligned__(64))); /* for making rows */
	u32 rows_made;				   /* the most that it has held at once */
	u32 shards_with_rows;
	char *rows; /* room for all, unless it grows */
	u64 times_emptied;
	u64 removals; /* if split: a row that was found is still there until this changes */
	struct stp_walk_entry **walk_pages;
	u32 walk_page_count, walk_entries_used;
	u32 has_dropped;
};

STP_INLINE u32 stp_shard_number(u32 hash)
{
	return hash >> STP_SEGMENT_BITS & (STP_SHARDS - 1);
}

STP_INLINE struct stp_row **stp_bucket(const struct stp_shard *shard, u32 hash)
{
	return &shard->directory[hash & shard->mask][hash >> (32 - STP_BUCKET_BITS)];
}

/* For a split array, with no lock.  While a segment splits a key may be missed, and then
 * stp_map_add_split() finds it.  The acquires pair with the releases of stp_chain_row() and
 * data/table.c. */
STP_INLINE struct stp_row *stp_split_chain(const struct stp_shard *shard, u32 hash)
{
	u32 at = hash & __atomic_load_n(&shard->mask, __ATOMIC_ACQUIRE);
	struct stp_row ***directory = __atomic_load_n(&shard->directory, __ATOMIC_ACQUIRE);
	struct stp_row **segment = __atomic_load_n(directory + at, __ATOMIC_ACQUIRE);

	return __atomic_load_n(segment + (hash >> (32 - STP_BUCKET_BITS)), __ATOMIC_ACQUIRE);
}

/* The acquire pairs with split_chain() in data/table.c. */
STP_INLINE struct stp_row *stp_split_next(const struct stp_row *row)
{
	return __atomic_load_n(&row->chain, __ATOMIC_ACQUIRE);
}

/* Whether an aligned string is one that a row holds.  It calls nothing, so it saves no registers.
 */
STP_INLINE int stp_same_words(const char *stored, const char *text)
{
	for (u64 i = 0;; i++) {
		u64 word = stp_word_at((const stp_word *)text + i);
		u64 ends = stp_word_ends(word);
		u64 difference = word ^ stp_word_at((const stp_word *)stored + i);

		if (ends)
			return !stp_word_trimmed(difference, ends);
		if (difference)
			return 0;
	}
}

/* The steps of adding and removing a row.  Where a row has no strings or shares, the script's C
 * takes them itself, with constants for the array's `lends_rows` and `is_sharded`. */
STP_INLINE struct stp_row *stp_take_listed(struct stp_shard *shard, struct stp_row **list,
					   int lends)
{
	struct stp_row *row;

	if (lends && !stp_lock_briefly_or_skip(&shard->spare_lock))
		return STP_NULL;
	row = *list;
	if (row)
		*list = row->newer;
	if (lends)
		stp_end_brief_lock(&shard->spare_lock);
	return row;
}

/* For a shard with no row to spare.  If there is no room it returns NULL, having raised an error
 * or skipped the hit. */
struct stp_row *stp_take_rarely(struct stp_context *c, struct stp_map *map,
				struct stp_shard *shard);

STP_INLINE struct stp_row *stp_take_row(struct stp_context *c, struct stp_map *map,
					struct stp_shard *shard, int lends)
{
	struct stp_row *row = stp_take_listed(shard, &shard->spare, lends);

	return stp_likely(row) ? row : stp_take_rarely(c, map, shard);
}

/* The release pairs with stp_split_chain(): whoever finds the row sees its keys. */
STP_INLINE void stp_chain_row(struct stp_shard *shard, struct stp_row *row, u32 hash)
{
	struct stp_row **bucket = stp_bucket(shard, hash);

	row->hash = hash;
	row->chain = *bucket;
	__atomic_store_n(bucket, row, __ATOMIC_RELEASE);
}

/* Rows are also listed by age, unless nothing goes through them. */
STP_INLINE void stp_list_row(struct stp_shard *shard, struct stp_row *row, int is_stamped_by_time)
{
	row->stamp = is_stamped_by_time ? stp_stamp() : ++shard->clock;
	row->older = shard->newest;
	row->newer = STP_NULL;
	*(shard->newest ? &shard->newest->newer : &shard->oldest) = row;
	shard->newest = row;
}

STP_INLINE void stp_unlist_row(struct stp_shard *shard, struct stp_row *row)
{
	*(row->older ? &row->older->newer : &shard->oldest) = row->newer;
	*(row->newer ? &row->newer->older : &shard->newest) = row->older;
}

STP_INLINE void stp_link_row(struct stp_shard *shard, struct stp_row *row, u32 hash, int is_sharded)
{
	stp_list_row(shard, row, is_sharded);
	stp_chain_row(shard, row, hash);
}

STP_INLINE void stp_unlink_row(struct stp_shard *shard, struct stp_row *row, u32 hash)
{
	struct stp_row **link = stp_bucket(shard, hash);

	while (*link != row)
		link = &(*link)->chain;
	*link = row->chain;
	stp_unlist_row(shard, row);
}

STP_INLINE void stp_spare_row(struct stp_shard *shard, struct stp_row *row, int lends)
{
	if (lends && !stp_lock_briefly(&shard->spare_lock)) {
		row->newer = shard->unlisted;
		shard->unlisted = row;
		return;
	}
	row->newer = shard->spare;
	shard->spare = row;
	if (lends)
		stp_end_brief_lock(&shard->spare_lock);
}

/* Each adds a row for keys that were not found, or fails as stp_take_rarely() does.  The second is
 * for adding to a split array, which other CPUs may be doing too. */
struct stp_row *stp_map_add(struct stp_context *c, struct stp_map *map, u32 hash,
			    const union stp_value *keys);
struct stp_row *stp_map_add_split(struct stp_context *c, struct stp_map *map, u32 hash,
				  const union stp_value *keys);

/* Gives a row a string value, which may lie in its old one.  Returns 0 if there is no room. */
int stp_map_set_string(struct stp_context *c, struct stp_map *map, struct stp_row *row,
		       const char *text);

/* The acquire pairs with give_share() in data/shares.c. */
STP_INLINE s64 *stp_own_share(const struct stp_context *c, const struct stp_split_row *row)
{
	return __atomic_load_n(&row->shares, __ATOMIC_ACQUIRE)[c->cpu];
}

/* A look-up whose keys are the same at each hit of a site keeps its row before the site's
 * constants.  All the CPUs that write a memo at one time write the same.  The release pairs with
 * the acquire, so a memo that is up to date has its row. */
#define STP_MEMO_WORDS 2

struct stp_memo {
	u64 removals; /* the array's, plus 1 */
	struct stp_split_row *row;
} __attribute__((__may_alias__));

STP_INLINE struct stp_split_row *stp_recall(const struct stp_context *c, u32 number,
					    const struct stp_map *map)
{
	const struct stp_memo *memo = (const struct stp_memo *)c->site->constants - number;

	if (__atomic_load_n(&memo->removals, __ATOMIC_ACQUIRE) != map->removals + 1)
		return STP_NULL;
	return __atomic_load_n(&memo->row, __ATOMIC_RELAXED);
}

STP_INLINE void stp_remember(const struct stp_context *c, u32 number, const struct stp_map *map,
			     struct stp_split_row *row)
{
	struct stp_memo *memo = (struct stp_memo *)c->site->constants - number;

	__atomic_store_n(&memo->row, row, __ATOMIC_RELAXED);
	__atomic_store_n(&memo->removals, map->removals + 1, __ATOMIC_RELEASE);
}

/* Adds a number or a sample to a split row, whether or not this CPU has a share of it yet. */
void stp_map_add_value(struct stp_context *c, struct stp_map *map, struct stp_split_row *row,
		       s64 value);

/* Brings the shares of a split array's row into its value, and returns how many bytes that read.
 * Both accept a NULL row. */
u32 stp_map_gather(struct stp_map *map, struct stp_row *row);
void stp_map_remove(struct stp_context *c, struct stp_map *map, struct stp_row *row);

/* For an array that is handed over: see data/handover.c.  Both may raise an error.  The first needs
 * every CPU at rest.  After the second, the whole has all that was handed over; and all that has
 * been added, unless the handler lets the CPUs run. */
void stp_map_hand_over(struct stp_context *c, struct stp_map *map);
void stp_map_settle(struct stp_context *c, struct stp_map *map);

/* The rows whose key n equals keys[n], for each bit n of `given`.  All zero is every row. */
struct stp_slice {
	const union stp_value *keys;
	u32 given;
};

int stp_row_in_slice(const struct stp_map *map, const struct stp_row *row, struct stp_slice slice);

/* These may raise an error. */
s64 stp_map_has_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice);
void stp_map_remove_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice);

struct stp_order {
	s32 direction; /* 1 rising, -1 falling, 0 as the rows were added */
	u32 key;       /* from 1; 0 is the value */
	enum stp_extractor extractor;
	u32 most; /* the loop takes no more rows than this */
};

STP_INLINE u32 stp_most_rows(s64 limit)
{
	return limit < 0 ? 0 : limit > ~0U ? ~0U : (u32)limit;
}

/* A foreach.  The translator sees to it that the array is at most emptied meanwhile. */
struct stp_walk {
	struct stp_map *map;
	struct stp_slice slice;
	struct stp_row *next; /* when following the rows as they were added */
	u64 times_emptied;
	u32 first, left, taken; /* otherwise: its heap, among the array's entries */
	s32 text_direction;	/* 0 unless it is in order of a string */
};

/* May raise an error or skip the hit.  stp_walk_end() must follow either way. */
struct stp_walk stp_walk_start(struct stp_context *c, struct stp_map *map, struct stp_slice slice,
			       struct stp_order order);

/* The next row, with its shares gathered; NULL after the last.  In a slice it may raise an error.
 */
struct stp_row *stp_walk_next(struct stp_context *c, struct stp_walk *walk);

STP_INLINE void stp_walk_end(struct stp_walk *walk)
{
	if (walk->taken)
		walk->map->walk_entries_used -= walk->taken;
}

/* Rows that wrapping arrays with no chosen size have dropped. */
extern u64 stp_rows_dropped;

#endif
