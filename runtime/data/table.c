/* The buckets of an array, by linear hashing: with n segments, the next one takes half the rows of
 * segment n - 2^floor(log n).  Hot handlers may be reading a split array's meanwhile. */
#include "data/rows.h"

/* Pairs with stp_split_chain() and stp_split_next() in stp_map.h, and with stp_quick_bucket() in
 * bpf/quick.c. */
#define PUBLISH(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* The old one stays, for those who are reading it.  All of them together are no larger. */
static int double_directory(struct stp_context *c, struct stp_shard *shard)
{
	u32 size = 2 * shard->segments ?: 1;
	struct stp_row ***directory = STP_NULL;

	if (size <= 1U << STP_SEGMENT_BITS)
		directory = stp_heap_carve(c, size * sizeof(*directory));
	if (!directory)
		return 0;
	for (u32 i = 0; shard->segments && i < size; i++)
		directory[i] = shard->directory[i & shard->mask];
	PUBLISH(&shard->directory, directory);
	PUBLISH(&shard->mask, size - 1);
	return 1;
}

/* Both chains keep their order, so a reader that strays from one to the other still ends. */
static void split_chain(struct stp_row **stay, struct stp_row **go, u32 bit)
{
	for (struct stp_row *row = *stay; row; row = row->chain) {
		struct stp_row ***link = row->hash & bit ? &go : &stay;

		PUBLISH(*link, row);
		*link = &row->chain;
	}
	PUBLISH(stay, STP_NULL);
	PUBLISH(go, STP_NULL);
}

int stp_table_add_segment(struct stp_context *c, struct stp_shard *shard)
{
	struct stp_row **segment;
	u32 bit;

	if ((!shard->directory || shard->segments > shard->mask) && !double_directory(c, shard))
		return 0;
	segment = stp_heap_carve(c, STP_BUCKETS * sizeof(*segment));
	if (!segment)
		return 0;
	bit = (shard->mask + 1) / 2;
	for (u32 i = 0; i < STP_BUCKETS; i++) {
		segment[i] = STP_NULL;
		if (bit && shard->directory[shard->segments][i])
			split_chain(&shard->directory[shard->segments][i], &segment[i], bit);
	}
	PUBLISH(&shard->directory[shard->segments], segment);
	shard->segments++;
	return 1;
}

void stp_table_clear(struct stp_shard *shard)
{
	for (u32 i = 0; i < shard->segments; i++)
		__builtin_memset(shard->directory[i], 0, STP_BUCKETS * sizeof(struct stp_row *));
}

void stp_table_hold_row(struct stp_context *c, struct stp_shard *shard)
{
	if (++shard->rows_held / STP_ROWS_A_SEGMENT >= shard->segments)
		stp_table_add_segment(c, shard);
}

struct stp_row *stp_table_find(const struct stp_map *map, const struct stp_shard *shard, u32 hash,
			       struct stp_slice keys)
{
	struct stp_row *row = stp_split_chain(shard, hash);

	while (row && !(row->hash == hash && stp_row_in_slice(map, row, keys)))
		row = stp_split_next(row);
	return row;
}
