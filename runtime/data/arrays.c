/* The part that sets up a script's arrays.  Context: a part's hooks. */
#include "compat/basics.h"
#include "data/rows.h"
#include "stp_module.h"

/* The stock lasts for so many new rows, which a loop of system calls makes in some milliseconds.
 * It starts with fewer, for one CPU, and gets there as rows are used. */
#define ROWS_AHEAD 16384
#define FIRST_ROWS_AHEAD 8192
#define LEAST_HEADROOM (4 << 20)
#define MOST_HEADROOM (32 << 20)
#define CPUS_A_HEADROOM 8
#define SAVED_TEXTS_HEADROOM (2 << 20)

#define LONG_STRING 256
#define USUAL_STRING 64

static u64 headroom_for(const struct stp_map *map, u64 rows, u32 cpus)
{
	u64 row = (map->rows ? 0 : map->row_size) + map->strings * LONG_STRING;
	u64 burst = clamp_t(u64, rows * row, LEAST_HEADROOM, MOST_HEADROOM) *
		    (1 + cpus / CPUS_A_HEADROOM);

	if (!map->is_live)
		return 0;
	if (!map->rows)
		return burst;

	/* Shares and nested loops take a little. */
	return min(burst, (u64)map->capacity * map->strings * stp_largest_text()) +
	       (map->is_split || map->is_ordered);
}

/* That of a directory is less than twice what its entries need. */
static u64 largest_piece(const struct stp_map *map)
{
	u64 piece =
		max_t(u64, map->row_size, STP_WALK_PAGE_ENTRIES * sizeof(struct stp_walk_entry));

	if (map->strings)
		piece = max(piece, stp_largest_text());
	if (map->rows)
		piece = max_t(u64, piece, map->capacity / STP_ROWS_A_SEGMENT * 2 * sizeof(void *));
	return piece;
}

static int allocate_rows(struct stp_map *map)
{
	u64 extra = 2 * sizeof(void *) + map->is_ordered * sizeof(struct stp_walk_entry);
	char purpose[96];

	if (map->sizing == STP_SIZE_GROWS)
		return 0;
	snprintf(purpose, sizeof(purpose), "array '%s' of %u rows", map->name, map->capacity);
	if (!stp_check_room(map->capacity * (map->row_size + extra), purpose))
		map->rows = stp_alloc((u64)map->capacity * map->row_size, -1, purpose);
	return map->rows ? 0 : -ENOMEM;
}

static int make_tables(struct stp_map *map)
{
	u32 rows = map->rows ? map->capacity : 1;
	u32 segments = min(DIV_ROUND_UP(rows, STP_ROWS_A_SEGMENT * stp_shard_count(map)),
			   1U << STP_SEGMENT_BITS);
	bool made = !map->is_ordered || stp_walk_reserve(NULL, map, rows);

	for (u32 i = 0; made && i < segments * stp_table_count(map); i++) {
		made = stp_table_add_segment(NULL, &map->shards[i / segments]);
		stp_let_others_run();
	}
	if (made)
		return 0;
	return stp_start_error(-ENOMEM, "there is no room for array '%s': arrays hold %llu KB, %s",
			       map->name, stp_heap_kilobytes(), stp_heap_why_spent());
}

static int open_arrays(const struct stp_site *sites, u32 count)
{
	struct stp_heap_plan plan = { 0 };
	bool has_strings = false, has_shares = false;
	int error = 0;

	if (stp_module.flags & STP_MODULE_SAVES_TEXTS) {
		plan = (struct stp_heap_plan){ stp_largest_text(), SAVED_TEXTS_HEADROOM };
		has_strings = true;
	}
	for (u32 i = 0; !error && i < stp_module.map_count; i++) {
		struct stp_map *map = stp_module.maps[i];

		error = allocate_rows(map);
		plan.largest_piece = max(plan.largest_piece, largest_piece(map));
		plan.headroom = max(plan.headroom, headroom_for(map, FIRST_ROWS_AHEAD, 1));
		plan.full_headroom =
			max(plan.full_headroom, headroom_for(map, ROWS_AHEAD, stp_cpus_online()));
		if (map->rows && map->is_live)
			plan.first_stock += (u64)map->capacity * map->strings * USUAL_STRING;
		plan.doubles |= map->fills_in_report && (!map->rows || map->strings);
		has_strings |= map->strings;
		has_shares |= map->is_split;
	}
	if (!error)
		error = stp_heap_open(&plan);
	if (!error && has_strings)
		error = stp_texts_open();
	if (!error && has_shares)
		error = stp_shares_open();
	for (u32 i = 0; !error && i < stp_module.map_count; i++)
		error = make_tables(stp_module.maps[i]);
	return error;
}

static void close_arrays(void)
{
	stp_shares_close();
	stp_texts_close();
	stp_heap_close();
	for (u32 i = 0; i < stp_module.map_count; i++)
		stp_free(stp_module.maps[i]->rows);
}

STP_PART(arrays) = {
	.name = "arrays",
	.open = open_arrays,
	.arm = stp_heap_stock,
	.close = close_arrays,
};
