/* The usual ways through a hit.  The translator puts these in line, with the script's constants for
 * their arguments.  None has a loop: what needs one is left to a call. */
#include "cpu/bpf.h"
#include "cpu/syscall_32.h"
#include "bpf/lookups.h"
#include "providers/user/user.h"
#include "stp_checks.h"
#include "stp_event.h"
#include "stp_out.h"

/* Hits */

s64 stp_quick_enter(struct stp_context *c, const struct stp_site *site, s64 flags)
{
	/* Pairs with stp_start_handling() in core/phases.c. */
	if (__atomic_load_n(&stp_state, __ATOMIC_ACQUIRE) != STP_STATE_RUNNING)
		return 0;
	c->site = site;
	if (--c->untimed < 0 || flags & STP_SITE_SLOW) {
		c->is_timed = 1;
		stp_start_timing(c);
	}
	return 1;
}

/* Whether the handler ran to its end. */
s64 stp_quick_leave(struct stp_context *c)
{
	return !c->unfinished || stp_bpf_finish_hit(c);
}

/* For a site in a program, whose task is sure to have one. */
s64 stp_quick_wants(struct stp_context *c, s64 process)
{
	if (process)
		return stp_user_wants_own(process);
	return !stp_target_set || stp_is_member(stp_pid(c));
}

u64 stp_quick_is_compat_call(u64 number, u64 at_return)
{
	return arch_may_be_compat(at_return ? number : 0, stp_compat_bit());
}

const struct stp_group *stp_quick_settle_return(struct stp_context *c,
						const struct stp_group *group, const u32 *groups)
{
	if (stp_hit_of(c)->args[STP_SYSCALL_COMPAT] || (group && group->flags))
		return stp_settle_return(c, groups);
	return group;
}

struct stp_pending *stp_quick_take_pending(struct stp_context *c, u64 key, s64 handlers)
{
	struct stp_pending *home = stp_pending_home(key);

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return NULL;
	return __sync_val_compare_and_swap(&home->key, 0, key) ? stp_pending_take(c, key, handlers)
							       : home;
}

struct stp_pending *stp_quick_find_pending(u64 key)
{
	struct stp_pending *home = stp_pending_home(key);

	return READ_ONCE(home->key) == key ? home : stp_pending_find(key);
}

/* Limits */

s64 stp_quick_afford(struct stp_context *c, s64 units)
{
	return (c->budget -= units) >= 0 || !stp_over_budget(c);
}

void stp_quick_set_budget(struct stp_context *c, s64 budget, s64 goes_through_arrays)
{
	stp_set_budget(c, budget, !!goes_through_arrays);
}

s64 stp_quick_lock(struct stp_context *c, u32 *lock)
{
	return stp_lock(c, lock);
}

/* Keys.  Most are strings of two words or less. */

u64 stp_quick_hash_long(u64 hash, s64 key)
{
	return stp_hash_long(hash, key);
}

u64 stp_quick_hash_text(u64 hash, const stp_word *text)
{
	u64 word = text[0], ends = stp_word_ends(word);

	if (!ends) {
		hash = stp_hash_word(hash, word);
		word = text[1];
		ends = stp_word_ends(word);
		if (!ends)
			return stp_hash_text(hash, (const char *)(text + 1));
	}
	return stp_hash_word(hash, stp_word_trimmed(word, ends));
}

u64 stp_quick_hash_end(u64 hash)
{
	return stp_hash_finish(hash);
}

s64 stp_quick_same(const stp_word *stored, const stp_word *text)
{
	u64 difference = text[0] ^ stored[0], ends = stp_word_ends(text[0]);

	if (!ends) {
		if (difference)
			return 0;
		difference = text[1] ^ stored[1];
		ends = stp_word_ends(text[1]);
		if (!ends)
			return stp_same_text_as((const char *)stored, (const char *)text);
	}
	if (stp_word_trimmed(difference, ends))
		return 0;
	__asm__ __volatile__("");
	return 1;
}

/* Rows */

struct stp_shard *stp_quick_shard(struct stp_shard *shards, u32 hash)
{
	return shards + stp_shard_number(hash);
}

/* The acquire pairs with double_directory() in data/table.c.  Each later load depends on the last.
 */
struct stp_row **stp_quick_bucket(const struct stp_shard *shard, u32 hash, s64 is_split)
{
	u32 at = hash & (is_split ? __atomic_load_n(&shard->mask, __ATOMIC_ACQUIRE) : shard->mask);

	return &READ_ONCE(shard->directory)[at][hash >> (32 - STP_BUCKET_BITS)];
}

s64 *stp_quick_share(const struct stp_context *c, const struct stp_split_row *row)
{
	return stp_own_share(c, row);
}

/* A site whose keys never vary keeps its row in a word, with the array's count of removals.  It
 * needs no barrier: the row was published before it was found, and all that is read of it depends
 * on that word. */

struct stp_row *stp_quick_recall(const u64 *memo, const struct stp_map *map)
{
	return (struct stp_row *)(READ_ONCE(*memo) - map->removals * STP_BPF_MOST_HEAP);
}

void stp_quick_remember(u64 *memo, const struct stp_map *map, const struct stp_row *row)
{
	WRITE_ONCE(*memo, (u64)row + map->removals * STP_BPF_MOST_HEAP);
}

/* These two are for an array with no strings or shares, whose shards lend no rows.  They do what
 * stp_map.h does, but with one struct at a time, since each change of pointer takes a mask. */

/* NULL if the shard has none to spare. */
struct stp_row *stp_quick_add_row(struct stp_shard *shard, struct stp_row **bucket, u32 hash,
				  s64 is_stamped_by_time)
{
	struct stp_row *first = *bucket, *row = shard->spare, *newest = shard->newest, *spare;
	u64 stamp;

	if (!row)
		return NULL;
	shard->newest = row;
	stamp = is_stamped_by_time ? stp_stamp() : ++shard->clock;
	spare = row->newer;
	*row = (struct stp_row){ .chain = first, .hash = hash, .older = newest, .stamp = stamp };
	shard->spare = spare;
	if (newest)
		WRITE_ONCE(newest->newer, row);
	else
		shard->oldest = row;
	*bucket = row;
	return row;
}

/* `link` points to the row. */
void stp_quick_remove_row(struct stp_shard *shard, struct stp_row **link, struct stp_row *row)
{
	struct stp_row *spare = shard->spare, *older, *newer, *chain;

	shard->spare = row;
	older = row->older;
	newer = row->newer;
	chain = row->chain;
	row->newer = spare;
	*link = chain;
	if (older)
		WRITE_ONCE(older->newer, newer);
	else
		shard->oldest = newer;
	if (newer)
		WRITE_ONCE(newer->older, older);
	else
		shard->newest = older;
}

/* Few samples are the least or the greatest yet. */
void stp_quick_sample(s64 *stat, const struct stp_stat_layout *layout, s64 value)
{
	s64 count = stat[STP_STAT_COUNT], sum = stat[STP_STAT_SUM];

	if (!count || value < stat[STP_STAT_MIN] || value > stat[STP_STAT_MAX]) {
		stp_add_sample(stat, layout, value);
		return;
	}
	stat[STP_STAT_COUNT] = count + 1;
	stat[STP_STAT_SUM] = sum + value;
	stp_stat_add_shapes(stat, layout, value);
}

/* Records.  There is room for a word more than each string takes. */

char *stp_quick_put_text(char *at, const stp_word *text)
{
	u64 ends = stp_word_ends(*(stp_word *)at = text[0]);

	if (!ends) {
		at += sizeof(stp_word);
		ends = stp_word_ends(*(stp_word *)at = text[1]);
		if (!ends)
			return stp_put_text(at, (const char *)(text + 1));
	}
	return stp_past_end(at, ends);
}
