/* The part that allocates a script's arrays.  Context: a part's hooks. */
#include "stp_map.h"
#include "stp_module.h"

#define NO_MEMORY (-12) /* -ENOMEM */

static char **shares_of(const struct stp_map *map, u32 cpu)
{
	return (char **)(stp_contexts[cpu]->own + map->shares_offset);
}

static int allocate(struct stp_map *map)
{
	const union stp_value name[] = { { .text = map->name }, { .number = map->capacity } };
	u64 buckets = STP_SHARDS; /* at least, so that no chain runs through two shards */
	char purpose[96];

	stp_format_string(purpose, sizeof(purpose), "array '%s' of %d rows", name);
	while (buckets < 2ULL * map->capacity)
		buckets *= 2;
	map->bucket_mask = buckets - 1;
	map->shard_mask = map->is_sharded ? STP_SHARDS - 1 : 0;
	map->rows = stp_alloc((u64)map->capacity * map->row_size, -1, purpose);
	if (!map->rows)
		return NO_MEMORY;
	map->buckets = stp_alloc(buckets * sizeof(*map->buckets), -1, purpose);
	map->shards = stp_alloc((map->shard_mask + 1) * sizeof(*map->shards), -1, purpose);
	if (map->walks)
		map->walk_space = stp_alloc(
			(u64)map->walks * map->capacity * sizeof(*map->walk_space), -1, purpose);
	if (!map->buckets || !map->shards || (map->walks && !map->walk_space))
		return NO_MEMORY;
	for (u32 cpu = 0; map->is_split && cpu < stp_cpu_limit; cpu++) {
		if (!stp_contexts[cpu])
			continue;
		*shares_of(map, cpu) =
			stp_alloc((u64)map->capacity * map->value_size, cpu, purpose);
		if (!*shares_of(map, cpu))
			return NO_MEMORY;
	}
	return 0;
}

static int open_arrays(const struct stp_site *sites, u32 count)
{
	int error = 0;

	for (u32 i = 0; !error && i < stp_module.map_count; i++)
		error = allocate(stp_module.maps[i]);
	return error;
}

static void close_arrays(void)
{
	for (u32 i = 0; i < stp_module.map_count; i++) {
		struct stp_map *map = stp_module.maps[i];

		for (u32 cpu = 0; map->is_split && cpu < stp_cpu_limit; cpu++)
			if (stp_contexts[cpu])
				stp_free(*shares_of(map, cpu));
		stp_free(map->walk_space);
		stp_free(map->shards);
		stp_free(map->buckets);
		stp_free(map->rows);
	}
}

STP_PART(arrays) = {
	.name = "arrays",
	.open = open_arrays,
	.close = close_arrays,
};
