/* Each CPU's share of the value in a split array's row.
 *
 * A CPU gets one only when it adds to a row that has been added to a few times, and while memory is
 * ample.  Until then it adds to the whole, under a lock that goes by the key.  So memory and the
 * time to gather follow the CPUs that use a row, and not those that the machine might have. */
#include "compat/basics.h"
#include "data/rows.h"
#include "data/scratch.h"
#include "stp_lock.h"

#define LINE 64
#define WARM 3 /* adds that a row has had before any CPU gets a share */
#define LEAST_PIECE 4096

/* A CPU's shares lie together, on cache lines that no other CPU adds to. */
struct piece {
	char *next;
	u64 left;
};

s64 **stp_no_shares;
static struct stp_scratch pieces;

static struct {
	u32 lock __attribute__((__aligned__(LINE)));
} whole_locks[STP_SHARDS];

int stp_shares_open(void)
{
	const char *purpose = "the CPUs' shares of arrays";

	stp_no_shares = stp_alloc(stp_cpu_limit * sizeof(*stp_no_shares), -1, purpose);
	return stp_no_shares ? stp_scratch_open(&pieces, sizeof(struct piece), purpose) : -ENOMEM;
}

void stp_shares_close(void)
{
	stp_scratch_close(&pieces);
	stp_free(stp_no_shares);
}

static s64 *new_share(struct stp_context *c, u32 size)
{
	struct piece *piece = pieces.of_cpu[c->cpu];

	if (piece->left < size) {
		u64 room = (LEAST_PIECE + size - 1) / size * size;
		char *fresh = stp_heap_carve(c, room + 2 * LINE);

		if (!fresh)
			return STP_NULL;
		*piece = (struct piece){ fresh + LINE - (unsigned long)fresh % LINE, room };
	}
	piece->next += size;
	piece->left -= size;
	return __builtin_memset(piece->next - size, 0, size);
}

static void give_share(struct stp_context *c, const struct stp_map *map, struct stp_split_row *row)
{
	if (row->shares == stp_no_shares) {
		s64 **shares = stp_heap_carve(c, stp_cpu_limit * sizeof(*shares));

		if (!shares)
			return;
		__builtin_memset(shares, 0, stp_cpu_limit * sizeof(*shares));
		__atomic_store_n(&row->shares, shares, __ATOMIC_RELEASE); /* for stp_own_share() */
	}
	row->shares[c->cpu] = new_share(c, map->value_size);
}

static void add_to(s64 *place, const struct stp_map *map, s64 value)
{
	if (map->stat)
		stp_stat_add(place, map->stat, value);
	else
		*place = (s64)((u64)*place + (u64)value);
}

void stp_map_add_value(struct stp_context *c, struct stp_map *map, struct stp_split_row *row,
		       s64 value)
{
	u32 *lock = &whole_locks[stp_shard_number(row->head.hash)].lock;
	s64 *share = stp_own_share(c, row);

	if (share) {
		add_to(share, map, value);
		return;
	}
	if (!stp_lock_briefly_or_skip(lock))
		return;
	add_to(&stp_field(&row->head, map->value_offset)->number, map, value);
	if (row->head.adds < WARM)
		row->head.adds++;
	else if (!c->may_sleep && stp_heap_is_ample())
		give_share(c, map, row);
	stp_end_brief_lock(lock);
}

static s64 **shares_of(const struct stp_row *row)
{
	s64 **shares = row ? ((const struct stp_split_row *)row)->shares : stp_no_shares;

	return shares == stp_no_shares ? STP_NULL : shares;
}

u32 stp_map_gather(struct stp_map *map, struct stp_row *row)
{
	s64 **shares = shares_of(row);
	u32 bytes = 0;

	for (u32 cpu = 0; shares && cpu < stp_cpu_limit; cpu++) {
		bytes += sizeof(*shares);
		if (!shares[cpu])
			continue;
		bytes += LINE + (shares[cpu][0] ? map->value_size : 0);
		stp_gather(&stp_field(row, map->value_offset)->number, shares[cpu], map->stat);
	}
	return bytes;
}

/* The row keeps them for its next key. */
void stp_shares_clear(const struct stp_map *map, struct stp_row *row)
{
	s64 **shares = shares_of(row);

	for (u32 cpu = 0; shares && cpu < stp_cpu_limit; cpu++)
		if (shares[cpu] && shares[cpu][0])
			__builtin_memset(shares[cpu], 0, map->value_size);
}
