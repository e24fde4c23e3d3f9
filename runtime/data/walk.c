/* foreach.  An ordered walk puts the rows in a heap and takes them off one by one, so a loop that
 * stops early never pays for a whole sort. */
#include "stp_checks.h"
#include "stp_map.h"

/* Ties go to the older row. */
static int comes_before(const struct stp_walk *walk, const struct stp_walk_entry *a,
			const struct stp_walk_entry *b)
{
	int order = walk->by_string ? stp_string_compare(a->by.text, b->by.text)
				    : (a->by.number > b->by.number) - (a->by.number < b->by.number);

	order *= walk->direction;
	return order ? order < 0 : a->row->stamp < b->row->stamp;
}

static void sift_down(struct stp_walk *walk, u32 at)
{
	struct stp_walk_entry *heap = walk->heap;
	struct stp_walk_entry moving = heap[at];

	for (u32 child; (child = 2 * at + 1) < walk->left; at = child) {
		if (child + 1 < walk->left && comes_before(walk, &heap[child + 1], &heap[child]))
			child++;
		if (!comes_before(walk, &heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static union stp_value sort_value(const struct stp_walk *walk, struct stp_row *row,
				  struct stp_order order)
{
	struct stp_map *map = walk->map;
	const char *at =
		(char *)row + (order.key ? map->keys[order.key - 1].offset : map->value_offset);

	if (walk->by_string)
		return (union stp_value){ .text = at };
	if (!order.key && map->is_split)
		stp_map_gather(map, row);
	if (!order.key && map->stat)
		return (union stp_value){ .number = stp_stat_value((const s64 *)at, map->stat,
								   order.extractor) };
	return (union stp_value){ .number = *(const s64 *)at };
}

static int fill_heap(struct stp_context *c, struct stp_walk *walk, struct stp_order order)
{
	struct stp_map *map = walk->map;
	u64 room = (u64)map->walks * map->capacity - map->walk_space_used;
	u32 seen = 0;

	for (u32 i = 0; i <= map->shard_mask; i++) {
		for (struct stp_row *row = map->shards[i].oldest; row; row = row->newer, seen++) {
			if (!stp_row_in_slice(map, row, walk->slice))
				continue;
			if (walk->left == room)
				return 0;
			walk->heap[walk->left++] = (struct stp_walk_entry){
				.by = sort_value(walk, row, order),
				.row = row,
			};
		}
	}
	if (!c->may_sleep)
		c->budget -= seen / STP_ROWS_A_UNIT;
	return 1;
}

struct stp_walk stp_walk_start(struct stp_context *c, struct stp_map *map, struct stp_slice slice,
			       struct stp_order order)
{
	struct stp_walk walk = { .map = map,
				 .slice = slice,
				 .direction = order.direction,
				 .times_emptied = map->times_emptied };

	if (!order.direction && !map->is_sharded) {
		walk.next = map->shards->oldest;
		return walk;
	}
	walk.by_string = order.key ? map->keys[order.key - 1].is_string : map->holds_strings;
	walk.heap = map->walk_space + map->walk_space_used;
	if (!fill_heap(c, &walk, order)) {
		stp_fail_at_limit(c,
				  "too many foreach loops over '%s' are nested; declare it larger",
				  map->name);
		walk.left = 0;
	}
	walk.taken = walk.left;
	map->walk_space_used += walk.taken;
	for (u32 i = walk.left / 2; i-- > 0;)
		sift_down(&walk, i);
	return walk;
}

struct stp_row *stp_walk_next(struct stp_walk *walk)
{
	struct stp_row *row = walk->next;

	if (walk->times_emptied != walk->map->times_emptied)
		return STP_NULL;
	if (walk->left) {
		row = walk->heap[0].row;
		walk->heap[0] = walk->heap[--walk->left];
		sift_down(walk, 0);
	} else {
		while (row && !stp_row_in_slice(walk->map, row, walk->slice))
			row = row->newer;
		walk->next = row ? row->newer : STP_NULL;
	}
	return walk->map->is_split ? stp_map_gather(walk->map, row) : row;
}
