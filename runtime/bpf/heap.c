/* Memory, which is cut from the heap and never given back.  When the heap runs low, the loader
 * makes a larger one and has move.c copy everything there. */
#include "data/heap.h"
#include "bpf/library.h"

#define GROWTH 4

#define MOST_BUSY_CPUS 8
#define PART_FOR_REPORT 8 /* of the last heap, one part in so many is kept for the end probes */

u64 stp_heap_next, stp_heap_spare;

static u64 first_byte, opening_bytes;
static struct stp_heap_plan plan;
static bool has_passed_limit;

void stp_heap_start(u64 first)
{
	stp_heap_next = first_byte = first;
}

u64 stp_heap_used(void)
{
	return READ_ONCE(stp_heap_next) - first_byte;
}

static u64 room_left(u64 next)
{
	u64 kept = HEADER->is_full_grown && opening_bytes && !stp_stopping()
			   ? (HEADER->size - opening_bytes) / PART_FOR_REPORT
			   : 0;

	return max_t(s64, HEADER->size - STP_BPF_GUARD - kept - next, 0);
}

static bool passes_limit(u64 more)
{
	return HEADER->memory_limit && stp_heap_used() + more > HEADER->memory_limit;
}

/* Context: the slow desk. */
static bool wait_for_room(u64 size)
{
	while (size > room_left(stp_heap_next) && !HEADER->is_full_grown) {
		HEADER->wanted_size = max_t(u64, stp_heap_next + size + STP_BPF_GUARD,
					    HEADER->size * (opening_bytes ? GROWTH : 2));
		stp_pause_for(STP_BPF_NEEDS_HEAP);
	}
	return size <= room_left(stp_heap_next);
}

static void *cut(u64 size)
{
	for (;;) {
		u64 next = READ_ONCE(stp_heap_next);

		if (size > room_left(next))
			return NULL;
		if (__sync_bool_compare_and_swap(&stp_heap_next, next, next + size))
			return (void *)next;
	}
}

const char *stp_heap_why_spent(void)
{
	static const char *const bounds[] = {
		[STP_BPF_BY_BPF] = "all that BPF can address; a module can hold more",
		[STP_BPF_BY_SHARE] = "a quarter of this machine's memory; allow more with "
				     "-DSTP_MAXMEMORY=KB",
		[STP_BPF_BY_KERNEL] = "all that this machine can spare",
	};

	if (has_passed_limit)
		return "all that the script's limit allows; raise it with -DSTP_MAXMEMORY=KB";
	return bounds[HEADER->is_full_grown];
}

int stp_check_room(u64 size, const char *purpose)
{
	if (passes_limit(size))
		return stp_start_error(-ENOMEM,
				       "%s needs %llu KB, which takes the script past its limit of "
				       "%llu KB; raise it with -DSTP_MAXMEMORY=KB",
				       purpose, size / 1024 + 1, HEADER->memory_limit / 1024);
	if (size > STP_BPF_MOST_HEAP || !wait_for_room(size))
		return stp_start_error(-ENOMEM,
				       "%s needs %llu KB, but BPF can spare only %llu KB here; "
				       "declare smaller arrays, or lower -DMAXMAPENTRIES or "
				       "-DMAXSTRINGLEN",
				       purpose, size / 1024 + 1,
				       (HEADER->is_full_grown ? room_left(stp_heap_next)
							      : STP_BPF_MOST_HEAP - stp_heap_next) /
					       1024);
	return 0;
}

void *stp_alloc(u64 size, int cpu, const char *purpose)
{
	if (stp_check_room(size + 128, purpose))
		return NULL;
	stp_heap_next = round_up(stp_heap_next, 64);
	return cut(round_up(size, 64));
}

void *stp_heap_take(u64 size)
{
	void *memory = passes_limit(size) ? NULL : cut(round_up(size, 8));

	if (!memory && !passes_limit(size))
		HEADER->wanted_size =
			max_t(u64, stp_heap_next + size + STP_BPF_GUARD, HEADER->size * 2);
	return memory;
}

void stp_free(void *memory)
{
}

/* While a move is being prepared, a hit that takes memory is held back.  At that pace, even several
 * CPUs take less than half of what is left in the time that a move needs. */
static u64 pace_ns(void)
{
	return 2000000ULL * HEADER->load_ms * min_t(u32, HEADER->cpus_online, MOST_BUSY_CPUS);
}

/* A timer that copies an array may take as much again at once. */
static void ask_for_more(struct stp_context *c, u64 taking)
{
	u64 size = HEADER->size, next = READ_ONCE(stp_heap_next);

	if (HEADER->is_full_grown ||
	    (next + taking - opening_bytes) * (plan.doubles ? 4 : 2) < size - opening_bytes)
		return;
	stp_hit_of(c)->owed_ns += pace_ns() * taking / (room_left(next) + taking);
	c->is_owing = 1;
	if (HEADER->wanted_size > size)
		return;
	HEADER->wanted_size = size * GROWTH;
	stp_wake_loader();
}

void *stp_heap_carve(struct stp_context *c, u64 size)
{
	size = round_up(size, 8);
	if (passes_limit(size)) {
		has_passed_limit = true;
		return NULL;
	}
	if (!c || c->may_sleep)
		wait_for_room(size);
	else
		ask_for_more(c, size);
	return cut(size);
}

int stp_heap_is_ample(void)
{
	return !passes_limit(3 * stp_heap_used()) &&
	       room_left(stp_heap_next) > (HEADER->size - opening_bytes) / 2;
}

u64 stp_heap_kilobytes(void)
{
	return stp_heap_used() / 1024;
}

int stp_heap_open(const struct stp_heap_plan *given)
{
	plan = *given;
	return 0;
}

/* A stock that falls short is no failure, since the script may never need it. */
int stp_heap_stock(void)
{
	wait_for_room(plan.first_stock + stp_heap_spare);
	opening_bytes = stp_heap_next;
	return 0;
}

void stp_heap_close(void)
{
}
