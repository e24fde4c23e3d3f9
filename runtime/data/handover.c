/* How a report takes over the rows of a split array, so that hot handlers can go on beside it.
 *
 * They add to the live table.  While they are all at rest for a moment, it changes places with an
 * empty one.  The rows that are set aside are then moved into the whole, in the order that they
 * came, or added to the row there that has their keys.  None of that needs memory. */
#include "data/rows.h"

#define EXCHANGE(a, b)                                                                             \
	do {                                                                                       \
		__auto_type was = (a);                                                             \
		(a) = (b);                                                                         \
		(b) = was;                                                                         \
	} while (0)

static void exchange_tables(struct stp_shard *a, struct stp_shard *b)
{
	EXCHANGE(a->directory, b->directory);
	EXCHANGE(a->mask, b->mask);
	EXCHANGE(a->segments, b->segments);
	EXCHANGE(a->oldest, b->oldest);
	EXCHANGE(a->newest, b->newest);
	EXCHANGE(a->clock, b->clock);
	EXCHANGE(a->rows_held, b->rows_held);
}

struct stp_row *stp_twin_in(const struct stp_map *map, const struct stp_shard *table,
			    const struct stp_row *row)
{
	struct stp_slice all = { .keys = stp_field(row, map->keys[0].offset), .given = ~0U };

	return stp_table_find(map, table, row->hash, all);
}

u32 stp_add_to_twin(struct stp_map *map, struct stp_row *twin, struct stp_row *row)
{
	u32 bytes = stp_map_gather(map, row);

	stp_gather(&stp_field(twin, map->value_offset)->number,
		   &stp_field(row, map->value_offset)->number, map->stat);
	return bytes;
}

/* Returns 0 if the handler has failed, and leaves the rest for the next. */
static int merge(struct stp_context *c, struct stp_map *map)
{
	struct stp_shard *whole = map->shards + STP_WHOLE, *aside = map->shards + STP_ASIDE;

	if (aside->oldest && !whole->oldest)
		exchange_tables(whole, aside);
	for (u32 n = 1; aside->oldest; n++) {
		struct stp_row *row = aside->oldest, *twin = stp_twin_in(map, whole, row);

		stp_unlink_row(aside, row, row->hash);
		aside->rows_held--;
		if (twin) {
			stp_add_to_twin(map, twin, row);
			stp_map_recycle(c, map, whole, row);
		} else {
			stp_link_row(whole, row, row->hash, 0);
			stp_table_hold_row(c, whole);
		}
		if (n % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
			return 0;
	}
	return 1;
}

void stp_map_hand_over(struct stp_context *c, struct stp_map *map)
{
	if (!map->shards[STP_LIVE].oldest || !merge(c, map))
		return;
	exchange_tables(map->shards + STP_LIVE, map->shards + STP_ASIDE);
	map->removals++;
}

void stp_map_settle(struct stp_context *c, struct stp_map *map)
{
	if (!c->lets_cpus_run)
		stp_map_hand_over(c, map);
	if (!c->failed)
		merge(c, map);
}
