/* The operations of the intermediate form on arrays.  Context: a handler that holds their locks. */
#include "bpf/lookups.h"
#include "data/rows.h"

u64 stp_hash_text(u64 hash, const char *text)
{
	return stp_hash_string(hash, text);
}

s64 stp_same_text_as(const char *stored, const char *text)
{
	return stp_same_words(stored, text);
}

static noinline u32 hash_of(const struct stp_map *map, const union stp_value *keys)
{
	u64 hash = 0;

	for (u32 i = 0; i < map->key_count; i++)
		hash = map->keys[i].is_string ? stp_hash_string(hash, keys[i].text)
					      : stp_hash_long(hash, keys[i].number);
	return stp_hash_finish(hash);
}

static struct stp_row *look(const struct stp_map *map, const struct stp_shard *shard, u32 hash,
			    const union stp_value *keys)
{
	return stp_table_find(map, shard, hash, (struct stp_slice){ keys, ~0U });
}

struct stp_row *stp_find_row(struct stp_map *map, const union stp_value *keys)
{
	u32 hash = hash_of(map, keys);

	return look(map, stp_shard_of(map, hash), hash, keys);
}

noinline struct stp_row *stp_make_row(struct stp_context *c, struct stp_map *map,
				      const union stp_value *keys)
{
	u32 hash = hash_of(map, keys);

	return look(map, stp_shard_of(map, hash), hash, keys) ?: stp_map_add(c, map, hash, keys);
}

void stp_remove_row(struct stp_context *c, struct stp_map *map, const union stp_value *keys)
{
	stp_map_remove(c, map, stp_find_row(map, keys));
}

void stp_add_to_row(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		    s64 value)
{
	u32 hash = hash_of(map, keys);
	struct stp_row *row =
		look(map, stp_live_table(map), hash, keys) ?: stp_map_add_split(c, map, hash, keys);

	if (row)
		stp_map_add_value(c, map, (struct stp_split_row *)row, value);
}

u32 *stp_lock_of_shard(struct stp_map *map, const union stp_value *keys)
{
	return &stp_shard_of(map, hash_of(map, keys))->lock;
}

s64 stp_has_slice(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		  u32 given)
{
	return stp_map_has_slice(c, map, (struct stp_slice){ keys, given });
}

void stp_remove_slice(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		      u32 given)
{
	stp_map_remove_slice(c, map, (struct stp_slice){ keys, given });
}

void stp_start_walk(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		    u32 given, struct stp_walk *walk, s32 direction, u32 key, u32 extractor,
		    s64 most)
{
	*walk = stp_walk_start(
		c, map, (struct stp_slice){ keys, given },
		(struct stp_order){ direction, key, extractor, stp_most_rows(most) });
}

void stp_end_walk(struct stp_walk *walk)
{
	stp_walk_end(walk);
}
