/* The kernel's two kinds of tree.  Nothing holds them still, so a walk may go astray: it is
 * bounded, reads without faulting, and its caller checks what it finds. */
#include "bpf/library.h"

#define MOST_LEVELS 16

static bool is_node(u64 entry)
{
	return (entry & 3) == 2 && entry > 4096;
}

u64 stp_xarray_load(u64 array, u64 index)
{
	u64 slots = SIZE_OF_MEMBER(xa_node, slots) / sizeof(u64);
	u64 entry = PEEK(xarray, xa_head, array);

	if (!is_node(entry))
		return index ? 0 : entry;
	if (index >> PEEK(xa_node, shift, entry - 2) >= slots)
		return 0;
	for (u32 level = 0; level < MOST_LEVELS && is_node(entry); level++) {
		u64 first = entry - 2 + OFFSET_OF(xa_node, slots);

		entry = stp_peek_word(first +
				      (index >> PEEK(xa_node, shift, entry - 2)) % slots * 8);

		/* An entry of several slots is in the first, and the others give its number. */
		if ((entry & 3) == 2 && entry >> 2 < slots)
			entry = stp_peek_word(first + (entry >> 2) * 8);
	}
	return entry & 3 ? 0 : entry;
}

u64 stp_xarray_next(u64 array, u64 index)
{
	u64 slots = SIZE_OF_MEMBER(xa_node, slots) / sizeof(u64);
	u64 head = PEEK(xarray, xa_head, array), node = head;

	while (is_node(node)) {
		u64 shift = PEEK(xa_node, shift, node - 2), entry = 0;

		if (node == head && index >> shift >= slots)
			break;
		do {
			entry = stp_peek(node - 2 + (index >> shift) % slots * 8,
					 OFFSET_OF(xa_node, slots), 8);
			index = entry ? index : ((index >> shift) + 1) << shift;
		} while (!entry && (index >> shift) % slots);
		if (entry && !is_node(entry))
			return index;
		node = entry ?: head;
	}
	return 0;
}

/* A node has its type in its pointer.  A pivot is the last index of its slot, and 0 ends them. */
u64 stp_maple_load(u64 tree, u64 index, u64 *last)
{
	u64 entry = stp_peek_word(tree + OFFSET_OF(maple_tree, ma_root)), pivots[15];

	*last = ~0ULL;
	for (u32 level = 0; level < MOST_LEVELS && (level || is_node(entry)); level++) {
		s64 type = entry >> 3 & 15;
		bool has_gaps = type == ENUMERATOR(maple_arange_64);
		u64 node = entry & ~255ULL, at = 0;
		u64 count = (has_gaps ? SIZE_OF_MEMBER(maple_arange_64, pivot)
				      : SIZE_OF_MEMBER(maple_range_64, pivot)) /
			    sizeof(u64);

		if (count > ARRAY_SIZE(pivots) ||
		    bpf_probe_read_kernel(pivots, count * sizeof(u64), node + sizeof(u64)))
			return 0;
#pragma unroll
		for (u32 step = 8; step; step /= 2)
			if (at + step <= count && pivots[at + step - 1] < index &&
			    (pivots[at + step - 1] || at + step == 1))
				at += step;
		if (at < count && pivots[at] >= index)
			*last = pivots[at];
		entry = stp_peek_word(node + (1 + count + at) * sizeof(u64));
		if (type == ENUMERATOR(maple_leaf_64))
			return entry;
	}
	return 0;
}
