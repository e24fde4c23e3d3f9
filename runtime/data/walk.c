/* foreach.  An ordered walk puts the rows in a heap and takes them off one by one, so a loop that
 * stops early never pays for a whole sort.  With a limit, only that many rows are ever in it. */
#include "data/rows.h"
#include "stp_checks.h"

int stp_walk_reserve(struct stp_context *c, struct stp_map *map, u64 entries)
{
	for (u32 count; (u64)(count = map->walk_page_count) * STP_WALK_PAGE_ENTRIES < entries;) {
		struct stp_walk_entry **pages = map->walk_pages;

		if (!(count & (count - 1))) {
			pages = stp_heap_carve(c, (2 * count ?: 1) * sizeof(*pages));
			if (!pages)
				return 0;
			for (u32 i = 0; i < count; i++)
				pages[i] = map->walk_pages[i];
		}
		pages[count] = stp_heap_carve(c, STP_WALK_PAGE_ENTRIES * sizeof(**pages));
		if (!pages[count])
			return 0;

		/* Both pair with has_room(), and the first with loads through walk_pages. */
		__atomic_store_n(&map->walk_pages, pages, __ATOMIC_RELEASE);
		__atomic_store_n(&map->walk_page_count, count + 1, __ATOMIC_RELEASE);
	}
	return 1;
}

/* If the array is handed over, hot handlers may be making rows meanwhile.  The acquire pairs with
 * stp_walk_reserve(). */
static int has_room(struct stp_context *c, struct stp_map *map, u64 entries)
{
	u64 pages = __atomic_load_n(&map->walk_page_count, __ATOMIC_ACQUIRE);
	int is_made;

	if (entries <= pages * STP_WALK_PAGE_ENTRIES)
		return 1;
	if (!stp_lock_briefly_or_skip(&map->lock))
		return 0;
	is_made = stp_walk_reserve(c, map, entries);
	stp_end_brief_lock(&map->lock);
	return is_made;
}

STP_INLINE struct stp_walk_entry *entry_in(struct stp_walk_entry *const *pages, u64 at)
{
	return &pages[at / STP_WALK_PAGE_ENTRIES][at % STP_WALK_PAGE_ENTRIES];
}

STP_INLINE struct stp_walk_entry *entry_at(const struct stp_walk *walk, u32 at)
{
	return entry_in(walk->map->walk_pages, (u64)walk->first + at);
}

/* Ties go to the older row. */
STP_INLINE int comes_before(const struct stp_walk_entry *a, const struct stp_walk_entry *b,
			    int text_direction)
{
	if (text_direction) {
		int order = stp_string_compare(a->by.text, b->by.text) * text_direction;

		if (order)
			return order < 0;
	} else if (a->by.number != b->by.number) {
		return a->by.number < b->by.number;
	}
	return a->row->stamp < b->row->stamp;
}

/* An entry mostly belongs near the bottom, so the hole goes all the way down first. */
STP_INLINE void sift(const struct stp_walk *walk, u64 top, struct stp_walk_entry moving,
		     int text_direction, int last_on_top)
{
	struct stp_walk_entry *const *pages = walk->map->walk_pages;
	const u64 first = walk->first, count = walk->left;
	struct stp_walk_entry *hole = entry_in(pages, first + top);
	u64 at = top;

	for (u64 child; (child = 2 * at + 1) < count; at = child) {
		struct stp_walk_entry *best = entry_in(pages, first + child);

		if (child + 1 < count) {
			struct stp_walk_entry *other = entry_in(pages, first + child + 1);

			if (comes_before(other, best, text_direction) != last_on_top) {
				best = other;
				child++;
			}
		}
		*hole = *best;
		hole = best;
	}
	for (; at > top; at = (at - 1) / 2) {
		struct stp_walk_entry *parent = entry_in(pages, first + (at - 1) / 2);

		if (comes_before(&moving, parent, text_direction) == last_on_top)
			break;
		*hole = *parent;
		hole = parent;
	}
	*hole = moving;
}

/* Most of a long sort is the first case, which is compiled apart. */
static void settle(const struct stp_walk *walk, u32 top, struct stp_walk_entry moving,
		   int last_on_top)
{
	if (!walk->text_direction && !last_on_top)
		sift(walk, top, moving, 0, 0);
	else
		sift(walk, top, moving, walk->text_direction, last_on_top);
}

static int make_heap(struct stp_context *c, struct stp_walk *walk, int last_on_top)
{
	for (u32 i = walk->left / 2; i-- > 0;) {
		settle(walk, i, *entry_at(walk, i), last_on_top);
		if ((i + 1) % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
			return 0;
	}
	return 1;
}

/* A number is given so that the least comes first. */
static union stp_value sort_value(const struct stp_walk *walk, struct stp_row *row,
				  const struct stp_order *order)
{
	struct stp_map *map = walk->map;
	const union stp_value *at =
		stp_field(row, order->key ? map->keys[order->key - 1].offset : map->value_offset);
	s64 number;

	if (!order->direction)
		return (union stp_value){ .number = (s64)row->stamp };
	if (walk->text_direction)
		return *at;
	if (!order->key && map->is_split)
		stp_map_gather(map, row);
	number = !order->key && map->stat ? stp_stat_value(&at->number, map->stat, order->extractor)
					  : at->number;
	return (union stp_value){ .number = order->direction < 0 ? ~number : number };
}

/* Once it has as many as the loop can take, the last of them is on top, to make way. */
static int offer(struct stp_context *c, struct stp_walk *walk, struct stp_walk_entry entry,
		 u32 most)
{
	if (walk->left == most) {
		if (comes_before(&entry, entry_at(walk, 0), walk->text_direction))
			settle(walk, 0, entry, 1);
		return 1;
	}
	if (!has_room(c, walk->map, (u64)walk->first + walk->left + 1)) {
		stp_map_lacks_room(c, walk->map);
		return 0;
	}
	*entry_at(walk, walk->left++) = entry;
	return walk->left < most || make_heap(c, walk, 1);
}

static int fill_heap(struct stp_context *c, struct stp_walk *walk, const struct stp_order *order)
{
	struct stp_map *map = walk->map;
	u32 seen = 0;

	for (u32 i = 0; i < stp_shard_count(map); i++) {
		for (struct stp_row *row = map->shards[i].oldest; row; row = row->newer) {
			if (++seen % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
				return 0;
			if (walk->slice.given && !stp_row_in_slice(map, row, walk->slice))
				continue;
			if (!offer(c, walk,
				   (struct stp_walk_entry){ sort_value(walk, row, order), row },
				   order->most))
				return 0;
		}
	}
	if (!c->may_sleep)
		c->budget -= seen / STP_ROWS_A_UNIT;
	return make_heap(c, walk, 0);
}

struct stp_walk stp_walk_start(struct stp_context *c, struct stp_map *map, struct stp_slice slice,
			       struct stp_order order)
{
	struct stp_walk walk = { .map = map, .slice = slice, .times_emptied = map->times_emptied };

	if (!order.direction && !map->is_sharded) {
		walk.next = map->shards->oldest;
		return walk;
	}
	if (order.key ? map->keys[order.key - 1].is_string : map->holds_strings)
		walk.text_direction = order.direction;
	walk.first = map->walk_entries_used;
	if (!order.most || !fill_heap(c, &walk, &order))
		walk.left = 0;
	walk.taken = walk.left;
	map->walk_entries_used += walk.taken;
	return walk;
}

static struct stp_row *first_in_slice(struct stp_context *c, const struct stp_walk *walk,
				      struct stp_row *row)
{
	for (u32 seen = 0; row && !stp_row_in_slice(walk->map, row, walk->slice); row = row->newer)
		if (++seen % STP_ROWS_BETWEEN_CLOCKS == 0 && !stp_keep_time(c))
			return STP_NULL;
	return row;
}

struct stp_row *stp_walk_next(struct stp_context *c, struct stp_walk *walk)
{
	struct stp_row *row = walk->next;

	if (walk->times_emptied != walk->map->times_emptied)
		return STP_NULL;
	if (walk->left) {
		row = entry_at(walk, 0)->row;
		walk->left--;
		settle(walk, 0, *entry_at(walk, walk->left), 0);
	} else {
		if (walk->slice.given)
			row = first_in_slice(c, walk, row);
		walk->next = row ? row->newer : STP_NULL;
	}
	if (walk->map->is_split)
		stp_map_gather(walk->map, row);
	return row;
}
