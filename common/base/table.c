#include "common/base/table.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t length)
{
	const unsigned char *bytes = data;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static uint32_t *find_slot(const struct table *table, const char *key)
{
	uint64_t hash = hash_bytes(HASH_SEED, key, strlen(key));

	for (uint32_t i = (uint32_t)(hash ^ hash >> 32);; i++) {
		uint32_t *slot = &table->slots[i & table->mask];

		if (!*slot || strcmp(table->entries.items[*slot - 1].key, key) == 0)
			return slot;
	}
}

void *table_get(const struct table *table, const char *key)
{
	uint32_t found = table->slots ? *find_slot(table, key) : 0;

	return found ? table->entries.items[found - 1].value : NULL;
}

void table_put(struct arena *arena, struct table *table, const char *key, void *value)
{
	if (table->entries.count * 2 >= table->mask) {
		table->mask = table->mask ? table->mask * 2 + 1 : 15;
		table->slots = arena_array(arena, uint32_t, (size_t)table->mask + 1);
		vec_each(entry, &table->entries)
			*find_slot(table, entry.key) = entry_index + 1;
	}
	uint32_t *slot = find_slot(table, key);

	if (!*slot) {
		vec_push(arena, &table->entries, (struct table_entry){ .key = key });
		*slot = table->entries.count;
	}
	table->entries.items[*slot - 1].value = value;
}
