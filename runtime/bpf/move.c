/* Moves the script to a larger heap, or copies its globals, with no hit lost.
 *
 * Either claims every context, and a hit that finds none waits.  The mover keeps them, so the hit
 * goes on in its successor, which is the same program on the new heap. */
#include "bpf/library.h"
#include "stp_snapshot.h"

#define LONGEST_WAIT_NS 20000000 /* for one long handler, or one that has been preempted */
#define MOST_LINES 16384	 /* of the cache, that one copy of globals may touch */
#define PIECE (STP_BPF_GUARD / 2)

static u32 *claim_of(u64 hot)
{
	return &stp_hit_of(stp_context_number(STP_BPF_DESKS + hot))->is_claimed;
}

static void store_there(void *where, u64 value, u64 size)
{
	bpf_copy_to_next_heap(where, size, &value);
}

static u64 hot_count(void)
{
	return (u64)HEADER->cpus * STP_BPF_LEVELS;
}

/* A CPU's first context is let go last, since a hit that finds that free may nest in it.  The
 * releases pair with put_claim() in translator/bytecode/programs.c. */
static void let_go(u64 count)
{
	while (count)
		__atomic_store_n(claim_of(--count), 0, __ATOMIC_RELEASE);
	__atomic_store_n(&HEADER->mover, 0, __ATOMIC_RELEASE);
}

/* A CPU's first context is claimed before its others.  So a hit that waits for us has never
 * interrupted one that we wait for.  Returns false, with the result -EBUSY, if it has to give up.
 * The exchange pairs with put_release() in translator/bytecode/functions.c. */
static bool claim_all(struct stp_bpf_order *order)
{
	u64 cpu = bpf_get_smp_processor_id(), deadline = bpf_ktime_get_ns() + LONGEST_WAIT_NS;

	order->result = -EBUSY;
	if (READ_ONCE(*claim_of(cpu * STP_BPF_LEVELS)))
		return false;
	WRITE_ONCE(HEADER->mover, cpu + 1);
	for (u64 hot = 0; hot < hot_count(); hot++) {
		while (__atomic_exchange_n(claim_of(hot), 1, __ATOMIC_ACQUIRE)) {
			if (bpf_ktime_get_ns() > deadline) {
				let_go(hot);
				return false;
			}
		}
	}
	return true;
}

void stp_bpf_copy_globals(void)
{
	struct stp_bpf_order *order = &HEADER->orders[STP_BPF_QUICK_DESK];
	struct stp_snapshot *request = (struct stp_snapshot *)(u64)HEADER->errand_room;
	u8 *wanted = (u8 *)(request + 1);

	if (!claim_all(order))
		return;
	stp_copy_globals(request, wanted, (char *)wanted + stp_module.global_count, MOST_LINES);
	let_go(hot_count());
	order->result = 0;
}

/* Its argument is the size of the new heap. */
void stp_bpf_move(void)
{
	struct stp_bpf_order *order = &HEADER->orders[STP_BPF_QUICK_DESK];

	if (!claim_all(order))
		return;
	for (char *at = (char *)HEADER; at < (char *)stp_heap_next; at += PIECE)
		bpf_copy_to_next_heap(at, PIECE, at);
	for (u64 hot = 0; hot < hot_count(); hot++)
		store_there(claim_of(hot), 0, sizeof(u32));
	store_there(&HEADER->size, order->arguments[0], sizeof(HEADER->size));
	store_there(&HEADER->refused, 0, sizeof(HEADER->refused));
	store_there(&HEADER->mover, 0, sizeof(HEADER->mover));
	order->result = 0;
	/* Pairs with put_claim() in the successor of a hit that has seen this. */
	__atomic_store_n(&HEADER->has_moved, 1, __ATOMIC_RELEASE);
}
