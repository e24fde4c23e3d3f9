/* Copies globals into a snapshot, a little at a time.  Context: no handler is running. */
#include "compat/basics.h"
#include "data/rows.h"
#include "stp_module.h"
#include "stp_protocol.h"
#include "stp_snapshot.h"
#include "stp_string.h"

#define LINE 64

struct copy {
	struct stp_snapshot *request;
	char *at, *end;
	s64 bytes_left;
	bool is_full;
};

static void put(struct copy *copy, const void *data, size_t size)
{
	copy->is_full |= size > (size_t)(copy->end - copy->at);
	if (copy->is_full)
		return;
	memcpy(copy->at, data, size);
	copy->at += size;
	copy->bytes_left -= size;
}

static void put_value(struct copy *copy, const void *value, bool is_string,
		      const struct stp_stat_layout *stat)
{
	if (is_string) {
		put(copy, value, stp_string_length(value));
		put(copy, "", 1);
	} else if (stat) {
		put(copy, value, STP_STAT_WORDS * sizeof(s64));
		put(copy, (const s64 *)value + stat->histogram, stat->shape.buckets * sizeof(s64));
	} else {
		put(copy, value, sizeof(s64));
	}
}

static void put_scalar(struct copy *copy, const struct stp_global *global)
{
	if (global->is_split)
		stp_gather_all(global->value, global->shares_offset, global->stat);
	put(copy, &copy->request->global, sizeof(u32));
	put_value(copy, global->value, global->is_string, global->stat);
}

static void put_field(struct copy *copy, const union stp_value *field, bool is_string,
		      const struct stp_stat_layout *stat)
{
	put_value(copy, is_string ? (const void *)field->text : field, is_string, stat);
}

static void put_row(struct copy *copy, struct stp_map *map, struct stp_row *row)
{
	if (map->is_split)
		copy->bytes_left -= stp_map_gather(map, row);
	put(copy, &copy->request->global, sizeof(u32));
	for (u32 i = 0; i < map->key_count; i++)
		put_field(copy, stp_field(row, map->keys[i].offset), map->keys[i].is_string, NULL);
	put_field(copy, stp_field(row, map->value_offset), map->holds_strings, map->stat);
}

static u32 reversed(u32 word)
{
	word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
	word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
	return __builtin_bswap32((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
}

/* An array that is handed over may have a key in several tables.  The oldest of those rows takes
 * the others' values, as it would at the next report.  Returns NULL for that one. */
static struct stp_row *older_twin(struct stp_map *map, enum stp_table table,
				  const struct stp_row *row)
{
	struct stp_row *twin = NULL;

	if (table != STP_WHOLE)
		twin = stp_twin_in(map, map->shards + STP_WHOLE, row);
	if (!twin && table == STP_LIVE)
		twin = stp_twin_in(map, map->shards + STP_ASIDE, row);
	return twin;
}

/* The rows whose hash agrees with that one under the mask. */
static void put_rows(struct copy *copy, struct stp_map *map, enum stp_table table, u32 hash,
		     u32 mask)
{
	copy->bytes_left -= LINE / 4;
	for (struct stp_row *row = *stp_bucket(stp_shard_of(map, hash) + table, hash); row;
	     row = row->chain) {
		struct stp_row *twin;

		copy->bytes_left -= (2 + map->strings) * LINE;
		if ((row->hash ^ hash) & mask)
			continue;
		twin = older_twin(map, table, row);
		if (twin)
			copy->bytes_left -= stp_add_to_twin(map, twin, row);
		else
			put_row(copy, map, row);
	}
}

/* Returns the next place, or 0 after the last.  A place is a hash with the bits of its segment
 * reversed.  So when a segment splits between two pauses, both halves lie on the same side of the
 * place, and no row comes twice or is missed. */
static u32 put_chain(struct copy *copy, struct stp_map *map, u32 place)
{
	const u32 segments = 1U << STP_SEGMENT_BITS;
	u32 hash = (place & -segments) | reversed(place << (32 - STP_SEGMENT_BITS));
	u32 mask = stp_shard_of(map, hash)->mask;

	if (map->is_handed_over) {
		mask |= map->shards[STP_LIVE].mask | map->shards[STP_ASIDE].mask;
		put_rows(copy, map, STP_LIVE, hash, mask);
		put_rows(copy, map, STP_ASIDE, hash, mask);
	}
	put_rows(copy, map, STP_WHOLE, hash, mask);
	place += segments / (mask + 1);
	return map->is_sharded || place % segments ? place : round_up(place, segments * STP_SHARDS);
}

static void put_globals(struct copy *copy, const u8 *wanted)
{
	struct stp_snapshot *request = copy->request;

	while (request->global < stp_module.global_count && copy->bytes_left > 0) {
		const struct stp_global *global = &stp_module.globals[request->global];
		struct stp_map *map = wanted[request->global] ? global->map : NULL;
		char *start = copy->at;
		u32 next = 0;

		if (map)
			next = put_chain(copy, map, request->chain);
		else if (wanted[request->global])
			put_scalar(copy, global);
		if (copy->is_full) {
			copy->at = start;
			return;
		}
		request->chain = next;
		request->global += !next;
	}
}

void stp_copy_globals(struct stp_snapshot *request, const u8 *wanted, char *data, u32 most_lines)
{
	struct copy copy = { request, data, data + request->room, (s64)most_lines * LINE };
	u64 start = stp_clock_ns();

	put_globals(&copy, wanted);
	request->size = copy.at - data;
	request->is_full = copy.is_full;
	request->pause_ns = stp_clock_ns() - start;
}
