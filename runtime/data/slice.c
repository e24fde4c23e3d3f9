/* Finding and removing the rows of a slice, such as a[1, *], or of a whole array. */
#include "data/rows.h"
#include "stp_checks.h"
#include "stp_module.h"

/* Past so many rows for each segment, clearing all the buckets is quicker than finding each. */
#define FEW_ROWS 8
#define SMALL_ARRAY 4096

int stp_row_in_slice(const struct stp_map *map, const struct stp_row *row, struct stp_slice slice)
{
	for (u32 i = 0; i < map->key_count; i++) {
		const union stp_value *key = stp_field(row, map->keys[i].offset);

		if (!(slice.given >> i & 1))
			continue;
		if (map->keys[i].is_string ? !stp_string_equal(key->text, slice.keys[i].text,
							       stp_module.limits.string_size)
					   : key->number != slice.keys[i].number)
			return 0;
	}
	return 1;
}

/* Returns whether any row is in the slice. */
static int search(struct stp_context *c, struct stp_map *map, struct stp_slice slice, int remove)
{
	u32 seen = 0;
	int found = 0;

	for (u32 i = 0; i < stp_shard_count(map); i++) {
		struct stp_row *row = map->shards[i].oldest;

		for (struct stp_row *next; row && (remove || !found); row = next) {
			next = row->newer;
			if (++seen % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
				return found;
			if (!stp_row_in_slice(map, row, slice))
				continue;
			found = 1;
			if (remove)
				stp_map_remove(c, map, row);
		}
	}
	if (!c->may_sleep)
		c->budget -= seen / STP_ROWS_A_UNIT;
	return found;
}

/* With interrupts off, most rows of a large array are left for whoever reuses them to tidy. */
static void empty(struct stp_context *c, struct stp_map *map)
{
	for (u32 i = 0; i < stp_shard_count(map); i++) {
		struct stp_shard *shard = &map->shards[i];
		u32 few = SMALL_ARRAY / stp_shard_count(map) + FEW_ROWS * shard->segments;

		for (u32 n = 1; shard->oldest && (n <= few || !stp_map_abandon(shard)); n++) {
			stp_map_remove(c, map, shard->oldest);
			if (n % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
				return;
		}
	}
}

s64 stp_map_has_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice)
{
	return search(c, map, slice, 0);
}

void stp_map_remove_slice(struct stp_context *c, struct stp_map *map, struct stp_slice slice)
{
	map->times_emptied += !slice.given;
	map->removals += map->is_split;
	if (slice.given || c->may_sleep)
		search(c, map, slice, 1);
	else
		empty(c, map);
}
