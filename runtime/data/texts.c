/* The strings in arrays.  Each has a cell of the least power of two that holds it.  Cells are
 * halved and joined again as buddies, so what one string frees serves any other, in any array. */
#include "data/rows.h"
#include "data/scratch.h"
#include "stp_lock.h"
#include "stp_marks.h"
#include "stp_module.h"

#define LEAST_ORDER 5
#define ORDERS 22
#define BATCH_BYTES 1024 /* that a CPU takes or gives back at once, in cells of one order */
#define LEAST_BATCH 2
#define HEADER __builtin_offsetof(struct cell, next)

struct cell {
	u32 offset; /* in the cell of the top order that it came from */
	u16 order;
	u16 is_free;
	struct cell *next, *previous; /* while it is in use, the text starts here */
};

/* Each CPU keeps up to two batches of each order.  So storing and deleting a string takes no lock,
 * and seldom one if another CPU does the deleting. */
struct kept {
	struct cell *first;
	u32 count;
};

const char stp_unset_text[8] __attribute__((__aligned__(8)));

static struct stp_scratch kept_cells;
static u32 top_order;
static u32 lock;
static struct cell *free_cells[ORDERS];

static u32 order_for(u64 length)
{
	return 64 - __builtin_clzll((HEADER + length) | 1 << (LEAST_ORDER - 1));
}

u64 stp_largest_text(void)
{
	return 1ULL << order_for(STP_MARKED_SIZE(stp_module.limits.string_size));
}

int stp_texts_open(void)
{
	top_order = __builtin_ctzll(stp_largest_text());
	return stp_scratch_open(&kept_cells, ORDERS * sizeof(struct kept), "the strings of arrays");
}

void stp_texts_close(void)
{
	stp_scratch_close(&kept_cells);
}

static void list(struct cell *cell, u32 offset, u32 order)
{
	*cell = (struct cell){ offset, order, .is_free = 1, .next = free_cells[order] };
	if (cell->next)
		cell->next->previous = cell;
	free_cells[order] = cell;
}

static void unlist(struct cell *cell)
{
	*(cell->previous ? &cell->previous->next : &free_cells[cell->order]) = cell->next;
	if (cell->next)
		cell->next->previous = cell->previous;
	cell->is_free = 0;
}

static struct cell *take_listed(struct stp_context *c, u32 wanted)
{
	u32 order = wanted;
	struct cell *cell;

	while (order < top_order && !free_cells[order])
		order++;
	cell = free_cells[order];
	if (cell)
		unlist(cell);
	else if ((cell = stp_heap_carve(c, 1ULL << top_order)))
		*cell = (struct cell){ 0 };
	else
		return STP_NULL;
	while (order-- > wanted)
		list((struct cell *)((char *)cell + (1U << order)), cell->offset + (1U << order),
		     order);
	cell->order = wanted;
	return cell;
}

static void join_and_list(struct cell *cell)
{
	char *base = (char *)cell - cell->offset;
	u32 offset = cell->offset, order = cell->order;

	for (; order < top_order; offset &= ~(1U << order++)) {
		struct cell *buddy = (struct cell *)(base + (offset ^ 1U << order));

		if (!buddy->is_free || buddy->order != order)
			break;
		unlist(buddy);
	}
	list((struct cell *)(base + offset), offset, order);
}

static struct kept *kept_of(const struct stp_context *c, u32 order)
{
	return (struct kept *)kept_cells.of_cpu[c->cpu] + order;
}

static u32 batch_of(u32 order)
{
	return BATCH_BYTES >> order > LEAST_BATCH ? BATCH_BYTES >> order : LEAST_BATCH;
}

static void keep(struct kept *kept, struct cell *cell)
{
	cell->next = kept->first;
	kept->first = cell;
	kept->count++;
}

STP_INLINE struct cell *take_kept(struct kept *kept)
{
	struct cell *cell = kept->first;

	kept->first = cell->next;
	kept->count--;
	return cell;
}

/* Large cells are taken one at a time, as a few could use up the stock. */
static __attribute__((__noinline__)) int take_batch(struct stp_context *c, u32 order)
{
	struct kept *kept = kept_of(c, order);
	struct cell *cell;

	if (!stp_lock_briefly_or_skip(&lock))
		return 0;
	while ((cell = take_listed(c, order))) {
		keep(kept, cell);
		if (kept->count >= BATCH_BYTES >> order)
			break;
	}
	stp_end_brief_lock(&lock);
	return kept->count;
}

static struct cell *take_cell(struct stp_context *c, u32 order)
{
	struct kept *kept = kept_of(c, order);

	return kept->first || take_batch(c, order) ? take_kept(kept) : STP_NULL;
}

static __attribute__((__noinline__)) void give_batch(struct kept *kept, u32 order)
{
	if (!stp_lock_briefly(&lock))
		return;
	while (kept->count > batch_of(order))
		join_and_list(take_kept(kept));
	stp_end_brief_lock(&lock);
}

static struct cell *cell_of(const char *text)
{
	return (struct cell *)(text - HEADER);
}

void stp_text_free(struct stp_context *c, const char *text)
{
	struct cell *cell;
	struct kept *kept;

	if (text == stp_unset_text)
		return;
	cell = cell_of(text);
	kept = kept_of(c, cell->order);
	keep(kept, cell);
	if (kept->count > 2 * LEAST_BATCH && kept->count > 2 * batch_of(cell->order))
		give_batch(kept, cell->order);
}

/* Only embedded C can give one that is too long. */
static u64 length_of(const char *text)
{
	u64 most = stp_module.limits.string_size - 1, length = stp_string_length(text);

	if (stp_likely(length <= most))
		return length;
	stp_count_cut();
	return most;
}

const char *stp_text_replace(struct stp_context *c, const char *old, const char *text,
			     int is_marked)
{
	u64 length = length_of(text), marks = is_marked ? STP_MARK_BYTES(length) : 0;
	u32 order = order_for(length + marks);
	int fits = old != stp_unset_text && cell_of(old)->order == order;
	struct cell *cell = fits ? cell_of(old) : take_cell(c, order);
	char *copy;

	if (!cell)
		return STP_NULL;
	copy = (char *)cell + HEADER;
	__builtin_memmove(copy, text, length + 1 + marks);
	copy[length] = '\0';
	if (!fits)
		stp_text_free(c, old);
	return copy;
}

const char *stp_text_duplicate(struct stp_context *c, const char *text)
{
	u32 order = cell_of(text)->order;
	struct cell *cell = take_cell(c, order);

	return cell ? __builtin_memcpy((char *)cell + HEADER, text, (1U << order) - HEADER)
		    : STP_NULL;
}
