/* A hash table from strings to pointers, in an arena. */
#ifndef COMMON_BASE_TABLE_H
#define COMMON_BASE_TABLE_H

#include "common/base/arena.h"

struct table_entry {
	const char *key;
	void *value;
};

/* A zeroed struct is an empty table.  Walk `entries` for the keys in the order they came. */
struct table {
	VEC(struct table_entry) entries;
	uint32_t *slots; /* 1 + an index into entries, or 0 */
	uint32_t mask;
};

void *table_get(const struct table *table, const char *key); /* NULL if absent */

/* Adds or replaces.  The key is not copied. */
void table_put(struct arena *arena, struct table *table, const char *key, void *value);

#define HASH_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a: for tables in memory, and the "sum-" of common/elf/identity.h, which stored modules hold.
 * What is cached goes by common/files/digest.h. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t length);

#endif
