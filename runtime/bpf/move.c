/* Moves the script to a larger heap, with no hit lost.
 *
 * The mover claims every context of the old heap, and keeps them.  A hit that then finds none waits
 * until the copy is done, and goes on in its successor, which is the same program on the new heap.
 */
#include "bpf/library.h"

#define PIECE (STP_BPF_GUARD / 2)

static u32 *claim_of(u64 hot)
{
	return &stp_hit_of(stp_context_number(STP_BPF_DESKS + hot))->is_claimed;
}

static void store_there(void *where, u64 value, u64 size)
{
	bpf_copy_to_next_heap(where, size, &value);
}

/* A CPU's first context is claimed before its others.  So a hit that waits for the move has never
 * interrupted one that the move waits for. */
static void claim_all(u64 count)
{
	for (u64 hot = 0; hot < count; hot++)
		while (__atomic_exchange_n(claim_of(hot), 1, __ATOMIC_ACQUIRE))
			;
}

/* Its argument is the size of the new heap.  The result is -EBUSY if it has interrupted a hit. */
void stp_bpf_move(void)
{
	struct stp_bpf_order *order = &HEADER->orders[STP_BPF_QUICK_DESK];
	u64 cpu = bpf_get_smp_processor_id(), count = (u64)HEADER->cpus * STP_BPF_LEVELS;

	order->result = -EBUSY;
	if (READ_ONCE(*claim_of(cpu * STP_BPF_LEVELS)))
		return;
	WRITE_ONCE(HEADER->mover, cpu + 1);
	claim_all(count);
	for (char *at = (char *)HEADER; at < (char *)stp_heap_next; at += PIECE)
		bpf_copy_to_next_heap(at, PIECE, at);
	for (u64 hot = 0; hot < count; hot++)
		store_there(claim_of(hot), 0, sizeof(u32));
	store_there(&HEADER->size, order->arguments[0], sizeof(HEADER->size));
	store_there(&HEADER->refused, 0, sizeof(HEADER->refused));
	store_there(&HEADER->mover, 0, sizeof(HEADER->mover));
	order->result = 0;
	__atomic_store_n(&HEADER->has_moved, 1, __ATOMIC_RELEASE);
}
