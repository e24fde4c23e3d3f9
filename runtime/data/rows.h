/* What the files that make up arrays ask of each other.
 * Context: a handler; those that take a context also a part's open(), with NULL for it. */
#ifndef STP_DATA_ROWS_H
#define STP_DATA_ROWS_H

#include "data/heap.h"
#include "stp_map.h"

#define STP_BUCKETS (1U << STP_BUCKET_BITS) /* in a segment */
#define STP_ROWS_A_SEGMENT (STP_BUCKETS / 2)

/* A loop over rows calls stp_keep_time() at every so many. */
#define STP_ROWS_BETWEEN_CLOCKS 64

STP_INLINE u32 stp_shard_count(const struct stp_map *map)
{
	return map->is_sharded ? STP_SHARDS : 1;
}

STP_INLINE u32 stp_table_count(const struct stp_map *map)
{
	return map->is_handed_over ? STP_TABLES : stp_shard_count(map);
}

/* Where hot handlers add to a split array. */
STP_INLINE struct stp_shard *stp_live_table(const struct stp_map *map)
{
	return map->shards + (map->is_handed_over ? STP_LIVE : 0);
}

STP_INLINE struct stp_shard *stp_shard_of(const struct stp_map *map, u32 hash)
{
	return map->shards + (map->is_sharded ? stp_shard_number(hash) : 0);
}

STP_INLINE union stp_value *stp_field(const struct stp_row *row, u32 offset)
{
	return (union stp_value *)((char *)row + offset);
}

/* map.c.  For when the heap gave nothing: skips the hit, or raises an error if it never will. */
void stp_map_lacks_room(struct stp_context *c, const struct stp_map *map);

/* Removes all the rows of a shard in one step, and leaves their strings until they are reused.
 * Returns 0, having done nothing, if it could not have a lock. */
int stp_map_abandon(struct stp_shard *shard);

/* Gives a shard a row that is in no table, to spare. */
void stp_map_recycle(struct stp_context *c, const struct stp_map *map, struct stp_shard *shard,
		     struct stp_row *row);

/* handover.c.  The row of that table with the same keys, or NULL. */
struct stp_row *stp_twin_in(const struct stp_map *map, const struct stp_shard *table,
			    const struct stp_row *row);

/* Leaves the row empty, and returns how many bytes of shares it read. */
u32 stp_add_to_twin(struct stp_map *map, struct stp_row *twin, struct stp_row *row);

/* table.c.  The caller alone may add to the shard.  Returns 0 if there is no room. */
int stp_table_add_segment(struct stp_context *c, struct stp_shard *shard);
void stp_table_clear(struct stp_shard *shard);

/* For an array that is handed over, whose rows pass between tables: one more has been linked. */
void stp_table_hold_row(struct stp_context *c, struct stp_shard *shard);

/* The slice has every key. */
struct stp_row *stp_table_find(const struct stp_map *map, const struct stp_shard *shard, u32 hash,
			       struct stp_slice keys);

/* walk.c.  Makes room to put that many rows in order; returns 0 if there is none. */
#define STP_WALK_PAGE_ENTRIES 2048

struct stp_walk_entry {
	union stp_value by;
	struct stp_row *row;
};

int stp_walk_reserve(struct stp_context *c, struct stp_map *map, u64 entries);

/* shares.c */
extern s64 **stp_no_shares; /* of every row that has none */
int stp_shares_open(void);
void stp_shares_close(void);
void stp_shares_clear(const struct stp_map *map, struct stp_row *row);

/* texts.c */
extern const char stp_unset_text[8]; /* empty, and needs no freeing */
u64 stp_largest_text(void);	     /* the memory that one string may take */
int stp_texts_open(void);
void stp_texts_close(void);
void stp_text_free(struct stp_context *c, const char *text);

/* Returns a copy of `text` to take the place of `old`, or NULL with `old` as it was. */
const char *stp_text_replace(struct stp_context *c, const char *old, const char *text,
			     int is_marked);

/* Another like one that stp_text_replace() gave, with any marks; or NULL. */
const char *stp_text_duplicate(struct stp_context *c, const char *text);

#endif
