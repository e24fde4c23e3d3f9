/* Copies the globals while every CPU is held outside any handler.
 *
 * Handlers run with interrupts off, so stop_machine() finds them all at rest.  That costs a hit
 * nothing, where a lock for the loader's sake would cost every script an atomic instruction. */
#include <linux/bitrev.h>
#include <linux/cpumask.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/uaccess.h>

#include "core/hit.h"
#include "data/rows.h"
#include "stp_snapshot.h"

/* What one pause may do, in cache lines touched: some milliseconds at the very worst. */
#define MOST_LINES 65536
#define LINE 64

struct copy {
	struct stp_snapshot *request;
	const u8 *wanted;
	char *at, *end;
	s64 bytes_left; /* of MOST_LINES */
	bool is_full;
	atomic_t arrived;
	int is_over;
};

static void put(struct copy *copy, const void *data, size_t size)
{
	copy->is_full |= size > (size_t)(copy->end - copy->at);
	if (copy->is_full)
		return;
	memcpy(copy->at, data, size);
	copy->at += size;
	copy->bytes_left -= size;
}

static void put_value(struct copy *copy, const void *value, bool is_string,
		      const struct stp_stat_layout *stat)
{
	if (is_string) {
		put(copy, value, strnlen(value, stp_module.limits.string_size - 1));
		put(copy, "", 1);
	} else if (stat) {
		put(copy, value, STP_STAT_WORDS * sizeof(s64));
		put(copy, (const s64 *)value + stat->histogram, stat->shape.buckets * sizeof(s64));
	} else {
		put(copy, value, sizeof(s64));
	}
}

static void put_scalar(struct copy *copy, const struct stp_global *global)
{
	if (global->is_split)
		stp_gather_all(global->value, global->shares_offset, global->stat);
	put(copy, &copy->request->global, sizeof(u32));
	put_value(copy, global->value, global->is_string, global->stat);
}

static void put_field(struct copy *copy, const union stp_value *field, bool is_string,
		      const struct stp_stat_layout *stat)
{
	put_value(copy, is_string ? (const void *)field->text : field, is_string, stat);
}

static void put_row(struct copy *copy, struct stp_map *map, struct stp_row *row)
{
	if (map->is_split)
		copy->bytes_left -= stp_map_gather(map, row);
	put(copy, &copy->request->global, sizeof(u32));
	for (u32 i = 0; i < map->key_count; i++)
		put_field(copy, stp_field(row, map->keys[i].offset), map->keys[i].is_string, NULL);
	put_field(copy, stp_field(row, map->value_offset), map->holds_strings, map->stat);
}

/* Returns the next place, or 0 after the last.  A place is a hash with the bits of its segment
 * reversed.  So when a segment splits between two pauses, both halves lie on the same side of the
 * place, and no row comes twice or is missed. */
static u32 put_chain(struct copy *copy, struct stp_map *map, u32 place)
{
	const u32 segments = 1U << STP_SEGMENT_BITS;
	u32 hash = round_down(place, segments) | bitrev32(place << (32 - STP_SEGMENT_BITS));
	const struct stp_shard *shard = stp_shard_of(map, hash);

	copy->bytes_left -= LINE / 4;
	for (struct stp_row *row = *stp_bucket(shard, hash); row; row = row->chain) {
		copy->bytes_left -= (2 + map->strings) * LINE;
		if (!((row->hash ^ hash) & shard->mask))
			put_row(copy, map, row);
	}
	place += segments / (shard->mask + 1);
	return map->is_sharded || place % segments ? place : round_up(place, segments * STP_SHARDS);
}

static void put_globals(struct copy *copy)
{
	struct stp_snapshot *request = copy->request;

	while (request->global < stp_module.global_count && copy->bytes_left > 0) {
		const struct stp_global *global = &stp_module.globals[request->global];
		struct stp_map *map = copy->wanted[request->global] ? global->map : NULL;
		char *start = copy->at;
		u32 next = 0;

		if (map)
			next = put_chain(copy, map, request->chain);
		else if (copy->wanted[request->global])
			put_scalar(copy, global);
		if (copy->is_full) {
			copy->at = start;
			return;
		}
		request->chain = next;
		request->global += !next;
	}
}

/* Runs on every CPU, and the last to arrive does the work.  Being busy keeps out the hits of NMIs,
 * which are counted as skipped. */
static int pause_cpu(void *data)
{
	struct stp_context *c = raw_cpu_read(stp_this_context);
	struct copy *copy = data;

	WRITE_ONCE(c->busy, 1);
	if (atomic_inc_return(&copy->arrived) == num_online_cpus()) {
		u64 start = stp_clock_ns();

		put_globals(copy);
		copy->request->pause_ns = stp_clock_ns() - start;
		smp_store_release(&copy->is_over, 1);
	}
	while (!smp_load_acquire(&copy->is_over))
		cpu_relax();
	WRITE_ONCE(c->busy, 0);
	return 0;
}

int stp_take_snapshot(struct stp_snapshot *request)
{
	u32 count = stp_module.global_count;
	struct copy copy = { .request = request, .bytes_left = MOST_LINES * LINE };
	char *data;
	int error = -EFAULT;

	if (request->room > STP_MOST_SNAPSHOT)
		return -EINVAL;
	data = kvmalloc((size_t)request->room + count, GFP_KERNEL | __GFP_NOWARN);
	if (!data)
		return -ENOMEM;
	copy.at = data;
	copy.end = data + request->room;
	copy.wanted = (u8 *)copy.end;
	if (!copy_from_user(copy.end, u64_to_user_ptr(request->wanted), count))
		error = stop_machine(pause_cpu, &copy, cpu_online_mask);
	request->size = copy.at - data;
	request->is_full = copy.is_full;
	if (!error && copy_to_user(u64_to_user_ptr(request->data), data, request->size))
		error = -EFAULT;
	kvfree(data);
	return error;
}
