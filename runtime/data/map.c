/* Adding and removing an array's rows. */
#include "data/rows.h"
#include "stp_checks.h"

void stp_map_lacks_room(struct stp_context *c, const struct stp_map *map)
{
	const char *why = stp_heap_why_spent();

	if (why || c->may_sleep)
		stp_fail_at_limit(
			c,
			"Array overflow: '%s' cannot grow past %u rows, as arrays hold %llu KB, %s",
			map->name, map->rows_made, stp_heap_kilobytes(),
			why ?: "all that they can index");
	else if (!c->failed)
		stp_skip_hit(c, STP_SKIP_NO_ROOM);
}

static void overflow(struct stp_context *c, const struct stp_map *map)
{
	stp_fail_at_limit(
		c,
		"Array overflow: '%s' is full at %u rows; %s 'global %s[N]', or let it drop old "
		"rows with 'global %s%%'",
		map->name, map->capacity,
		map->sizing == STP_SIZE_DECLARED ? "raise its size limit with"
						 : "raise that with -DMAXMAPENTRIES=N or",
		map->name, map->name);
}

/* A spare row has no strings, and its shares are empty. */
static void forget_strings(const struct stp_map *map, struct stp_row *row)
{
	for (u32 i = 0; i < map->key_count; i++)
		if (map->keys[i].is_string)
			stp_field(row, map->keys[i].offset)->text = stp_unset_text;
	if (map->holds_strings)
		stp_field(row, map->value_offset)->text = stp_unset_text;
}

static __attribute__((__noinline__)) void scrub(struct stp_context *c, const struct stp_map *map,
						struct stp_row *row)
{
	for (u32 i = 0; i < map->key_count; i++)
		if (map->keys[i].is_string)
			stp_text_free(c, stp_field(row, map->keys[i].offset)->text);
	if (map->holds_strings)
		stp_text_free(c, stp_field(row, map->value_offset)->text);
	forget_strings(map, row);
	if (map->is_split)
		stp_shares_clear(map, row);
}

/* Whether others draw on the rows that it has to spare. */
static int lends(const struct stp_map *map, const struct stp_shard *shard)
{
	return map->lends_rows || (map->is_handed_over && shard == map->shards + STP_WHOLE);
}

static int has_used_rows(const struct stp_shard *shard)
{
	return __atomic_load_n(&shard->spare, __ATOMIC_RELAXED) ||
	       __atomic_load_n(&shard->emptied, __ATOMIC_RELAXED);
}

/* Reports free the rows, and hot handlers need them.  The live table has none left. */
static void take_back_rows(struct stp_map *map)
{
	struct stp_shard *whole = map->shards + STP_WHOLE, *live = map->shards + STP_LIVE;

	if (!has_used_rows(whole) || !stp_lock_briefly(&whole->spare_lock))
		return;
	live->spare = whole->spare;
	live->emptied = whole->emptied;
	whole->spare = whole->emptied = STP_NULL;
	stp_end_brief_lock(&whole->spare_lock);
}

static struct stp_row *take_used(struct stp_context *c, struct stp_map *map,
				 struct stp_shard *shard)
{
	struct stp_row *row;

	if (shard == map->shards + STP_LIVE && map->is_handed_over && !has_used_rows(shard))
		take_back_rows(map);
	if (!has_used_rows(shard))
		return STP_NULL;
	row = stp_take_listed(shard, &shard->spare, lends(map, shard));
	if (!row && (row = stp_take_listed(shard, &shard->emptied, lends(map, shard))))
		scrub(c, map, row);
	return row;
}

/* A shard that wraps can reuse only its own rows, so one is kept back for each that has none. */
static int may_make_row(const struct stp_map *map, const struct stp_shard *shard)
{
	u32 kept = 0;

	if (map->wraps && shard->rows_made)
		kept = stp_shard_count(map) -
		       __atomic_load_n(&map->shards_with_rows, __ATOMIC_RELAXED);
	return __atomic_load_n(&map->rows_made, __ATOMIC_RELAXED) + kept < map->capacity;
}

/* Each row comes with the room to sort it, so a report never lacks that. */
static struct stp_row *make_row(struct stp_context *c, struct stp_map *map, struct stp_shard *shard)
{
	struct stp_row *row = STP_NULL;

	if (!may_make_row(map, shard) || !stp_lock_briefly_or_skip(&map->lock))
		return STP_NULL;
	if (may_make_row(map, shard) &&
	    (!map->is_ordered || stp_walk_reserve(c, map, map->rows_made + 1)))
		row = map->rows ? (void *)(map->rows + (u64)map->rows_made * map->row_size)
				: stp_heap_carve(c, map->row_size);
	__atomic_store_n(&map->rows_made, map->rows_made + !!row, __ATOMIC_RELAXED);
	if (row && !shard->rows_made)
		__atomic_store_n(&map->shards_with_rows, map->shards_with_rows + 1,
				 __ATOMIC_RELAXED);
	stp_end_brief_lock(&map->lock);
	if (!row)
		return STP_NULL;
	forget_strings(map, row);
	if (map->is_split)
		((struct stp_split_row *)row)->shares = stp_no_shares;

	/* With no room for a segment, chains are only longer until the next row comes. */
	if (++shard->rows_made / STP_ROWS_A_SEGMENT > shard->segments - 1 && !map->rows &&
	    !map->is_handed_over)
		stp_table_add_segment(c, shard);
	return row;
}

static void drop_oldest(struct stp_context *c, struct stp_map *map, struct stp_shard *shard)
{
	if (map->sizing == STP_SIZE_GROWS) {
		__atomic_fetch_add(&stp_rows_dropped, 1, __ATOMIC_RELAXED);
		if (!__atomic_load_n(&map->has_dropped, __ATOMIC_RELAXED) &&
		    !__atomic_exchange_n(&map->has_dropped, 1, __ATOMIC_RELAXED))
			stp_notice("'%s' holds %u rows, and now drops its oldest; choose its size "
				   "with 'global %s%%[N]', or remove the %% to let it grow",
				   map->name, map->rows_made, map->name);
	}
	stp_map_remove(c, map, shard->oldest);
}

struct stp_row *stp_take_rarely(struct stp_context *c, struct stp_map *map, struct stp_shard *shard)
{
	struct stp_row *row = stp_take_listed(shard, &shard->unlisted, 0)
				      ?: take_used(c, map, shard) ?: make_row(c, map, shard);

	for (u32 i = 0; !row && map->lends_rows && i < STP_SHARDS; i++)
		row = take_used(c, map, &map->shards[i]);
	if (row || c->failed)
		return row;
	if (map->wraps && shard->oldest) {
		drop_oldest(c, map, shard);
		return take_used(c, map, shard);
	}
	if (map->rows_made == map->capacity)
		overflow(c, map);
	else
		stp_map_lacks_room(c, map);
	return STP_NULL;
}

static int fill(struct stp_context *c, const struct stp_map *map, struct stp_row *row,
		const union stp_value *keys)
{
	for (u32 i = 0; i < map->key_count; i++) {
		union stp_value key = keys[i];

		if (map->keys[i].is_string &&
		    !(key.text = stp_text_replace(c, stp_unset_text, key.text,
						  map->keys[i].is_marked)))
			return 0;
		*stp_field(row, map->keys[i].offset) = key;
	}
	row->adds = 0;
	if (map->stat)
		__builtin_memset(stp_field(row, map->value_offset), 0, map->value_size);
	else if (!map->holds_strings)
		stp_field(row, map->value_offset)->number = 0;
	return 1;
}

void stp_map_recycle(struct stp_context *c, const struct stp_map *map, struct stp_shard *shard,
		     struct stp_row *row)
{
	if (map->strings | map->is_split)
		scrub(c, map, row);
	stp_spare_row(shard, row, lends(map, shard));
}

STP_INLINE struct stp_row *add_row(struct stp_context *c, struct stp_map *map,
				   struct stp_shard *shard, u32 hash, const union stp_value *keys)
{
	struct stp_row *row = stp_take_row(c, map, shard, lends(map, shard));

	if (!row)
		return STP_NULL;
	if (!fill(c, map, row, keys)) {
		stp_map_recycle(c, map, shard, row);
		stp_map_lacks_room(c, map);
		return STP_NULL;
	}
	stp_link_row(shard, row, hash, map->is_sharded);
	if (map->is_handed_over)
		stp_table_hold_row(c, shard);
	return row;
}

struct stp_row *stp_map_add(struct stp_context *c, struct stp_map *map, u32 hash,
			    const union stp_value *keys)
{
	return add_row(c, map, stp_shard_of(map, hash), hash, keys);
}

/* Several CPUs may miss the same key at once, so each looks again when its turn comes. */
struct stp_row *stp_map_add_split(struct stp_context *c, struct stp_map *map, u32 hash,
				  const union stp_value *keys)
{
	struct stp_shard *live = stp_live_table(map);
	struct stp_row *row;

	if (!stp_lock_briefly_or_skip(&live->lock))
		return STP_NULL;
	row = stp_table_find(map, live, hash, (struct stp_slice){ keys, ~0U })
		      ?: add_row(c, map, live, hash, keys);
	stp_end_brief_lock(&live->lock);
	return row;
}

int stp_map_set_string(struct stp_context *c, struct stp_map *map, struct stp_row *row,
		       const char *text)
{
	union stp_value *value = stp_field(row, map->value_offset);
	const char *copy = stp_text_replace(c, value->text, text, map->holds_marks);

	if (copy) {
		value->text = copy;
		return 1;
	}
	/* A row that was made for this value must not stay with another. */
	if (value->text == stp_unset_text)
		stp_map_remove(c, map, row);
	stp_map_lacks_room(c, map);
	return 0;
}

void stp_map_remove(struct stp_context *c, struct stp_map *map, struct stp_row *row)
{
	struct stp_shard *shard;

	if (!row)
		return;
	shard = stp_shard_of(map, row->hash);
	stp_unlink_row(shard, row, row->hash);
	if (map->is_handed_over)
		shard->rows_held--;
	else if (map->is_split)
		map->removals++;
	stp_map_recycle(c, map, shard, row);
}

int stp_map_abandon(struct stp_shard *shard)
{
	struct stp_row *oldest = shard->oldest;

	if (!oldest)
		return 1;
	if (!stp_lock_briefly(&shard->spare_lock))
		return 0;
	shard->newest->newer = shard->emptied;
	shard->emptied = oldest;
	stp_end_brief_lock(&shard->spare_lock);
	stp_table_clear(shard);
	shard->oldest = shard->newest = STP_NULL;
	shard->rows_held = 0;
	return 1;
}
