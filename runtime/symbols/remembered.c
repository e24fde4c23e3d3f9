/* The mappings that stacks were seen in, for naming addresses after their process has gone. */
#include "stp_string.h"
#include "stp_ticks.h"
#include "symbols/objects.h"

#define SETS 2048
#define WAYS 8
#define HINT_SETS 32768
#define HINT_WAYS 4

struct entry {
	u32 sequence; /* odd while it is being written */
	u32 process;
	struct stp_mapping mapping;
};

enum hint_kind {
	HINT_ADDRESS = 1,
	HINT_TEXT,
	HINT_REGION,
};

static struct store {
	struct entry entries[SETS][WAYS];
	u64 hints[HINT_SETS][HINT_WAYS]; /* a check on the key, above a process */
	u8 next_way[SETS];
} * store;

static u32 hash_of(u64 a, u64 b)
{
	return stp_hash_finish(stp_hash_long(stp_hash_long(0, a), b));
}

static u64 *hints_for(enum hint_kind kind, u64 key, u32 *check)
{
	*check = hash_of(key, kind);
	return store->hints[hash_of(kind, key) % HINT_SETS];
}

static void put_hint(enum hint_kind kind, u64 key, u32 process)
{
	u32 check, way;
	u64 *set = hints_for(kind, key, &check), old = 0, hint = (u64)check << 32 | process;

	for (way = 0; way < HINT_WAYS; way++) {
		old = __atomic_load_n(&set[way], __ATOMIC_RELAXED);
		if (!old || old >> 32 == check)
			break;
	}
	if (old != hint)
		__atomic_store_n(&set[way < HINT_WAYS ? way : check % HINT_WAYS], hint,
				 __ATOMIC_RELAXED);
}

static u32 get_hint(enum hint_kind kind, u64 key)
{
	u32 check;
	const u64 *set = hints_for(kind, key, &check);

	for (u32 way = 0; way < HINT_WAYS; way++) {
		u64 hint = __atomic_load_n(&set[way], __ATOMIC_RELAXED);

		if (hint >> 32 == check)
			return (u32)hint;
	}
	return 0;
}

void stp_remember_address(u32 process, u64 address)
{
	put_hint(HINT_ADDRESS, address, process);
}

void stp_remember_text(u32 process, const char *text)
{
	put_hint(HINT_TEXT, stp_hash_string(0, text), process);
}

u32 stp_recall_address(u64 address)
{
	return get_hint(HINT_ADDRESS, address);
}

u32 stp_recall_text(const char *text)
{
	return get_hint(HINT_TEXT, stp_hash_string(0, text));
}

u32 stp_recall_neighbour(u64 address)
{
	return get_hint(HINT_REGION, address >> STP_REGION_SHIFT);
}

/* A reader never waits: an entry that is being written is not there.  The acquire pairs with the
 * release in write_entry(). */
static int read_entry(const struct entry *entry, u32 process, struct stp_mapping *mapping)
{
	u32 sequence = __atomic_load_n(&entry->sequence, __ATOMIC_ACQUIRE);

	if (sequence & 1 || entry->process != process)
		return 0;
	*mapping = entry->mapping;
	__atomic_thread_fence(__ATOMIC_ACQUIRE); /* pairs with the fence in write_entry() */
	return __atomic_load_n(&entry->sequence, __ATOMIC_RELAXED) == sequence;
}

/* Nor does a writer: the one that loses a race writes nothing, and the next hit tries again.  The
 * release pairs with the acquires here and in read_entry(). */
static void write_entry(struct entry *entry, u32 process, const struct stp_mapping *mapping)
{
	u32 sequence = __atomic_load_n(&entry->sequence, __ATOMIC_RELAXED) & ~1U;

	if (!__atomic_compare_exchange_n(&entry->sequence, &sequence, sequence + 1, 0,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return;
	stp_fence_after_exchange(); /* pairs with the fence in read_entry() */
	entry->process = process;
	entry->mapping = *mapping;
	__atomic_store_n(&entry->sequence, sequence + 2, __ATOMIC_RELEASE);
}

void stp_remember_mapping(u32 process, u64 address, const struct stp_mapping *mapping)
{
	u32 index = hash_of(process, address >> STP_REGION_SHIFT) % SETS;
	struct entry *set = store->entries[index];
	int placed = 0;

	for (u32 way = 0; way < WAYS; way++) {
		struct stp_mapping old;

		if (!read_entry(&set[way], process, &old) || old.start >= mapping->end ||
		    old.end <= mapping->start)
			continue;
		if (old.start == mapping->start && old.end == mapping->end &&
		    old.offset == mapping->offset && old.object == mapping->object &&
		    old.is_executable == mapping->is_executable)
			return;
		write_entry(&set[way], placed++ ? 0 : process, mapping);
	}
	if (!placed)
		write_entry(&set[store->next_way[index]++ % WAYS], process, mapping);
	put_hint(HINT_REGION, address >> STP_REGION_SHIFT, process);
}

int stp_recall_mapping(u32 process, u64 address, struct stp_mapping *mapping)
{
	const struct entry *set =
		store->entries[hash_of(process, address >> STP_REGION_SHIFT) % SETS];

	for (u32 way = 0; process && way < WAYS; way++)
		if (read_entry(&set[way], process, mapping) && mapping->start <= address &&
		    address < mapping->end)
			return 1;
	return 0;
}

int stp_remembered_open(void)
{
	store = stp_alloc(sizeof(*store), -1, "the mappings of user stacks");
	return store != STP_NULL;
}

void stp_remembered_close(void)
{
	stp_free(store);
	store = STP_NULL;
}
