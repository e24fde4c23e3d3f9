/* The kernel's two kinds of tree.  Nothing holds them still, so a walk may go astray: it is
 * bounded, reads without faulting, and its caller checks what it finds. */
#include "bpf/library.h"

#define MOST_LEVELS 16

static bool is_node(u64 entry)
{
	return (entry & 3) == 2 && entry > PAGE_SIZE;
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

/* A node has its type in its pointer.  A pivot is the last index of its slot, and 0 ends them. */
u64 stp_maple_load(u64 tree, u64 index)
{
	u64 entry = PEEK(maple_tree, ma_root, tree), pivots[15];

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
		while (at < count && pivots[at] < index && (pivots[at] || !at))
			at++;
		entry = stp_peek_word(node + (1 + count + at) * sizeof(u64));
		if (type == ENUMERATOR(maple_leaf_64))
			return entry;
	}
	return 0;
}
