#include "commands/profile/keys.h"

#include <string.h>

/* This runs for each frame of each sample, so it takes a word at a time. */
static uint32_t hash_words(const char *data, uint32_t size)
{
	uint64_t hash = size;

	for (uint32_t at = 0, word; at < size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return hash >> 32;
}

static uint32_t *slot_of(const struct key_set *set, const struct key *key)
{
	for (uint32_t at = key->hash;; at++) {
		uint32_t *slot = &set->slots[at & set->mask];
		const struct key *other = *slot ? &set->keys.items[*slot - 1] : NULL;

		if (!other || (other->hash == key->hash && other->size == key->size &&
			       memcmp(other->data, key->data, key->size) == 0))
			return slot;
	}
}

static void grow(struct arena *arena, struct key_set *set)
{
	set->mask = set->mask * 2 + 1 < 255 ? 255 : set->mask * 2 + 1;
	set->slots = arena_array(arena, uint32_t, (size_t)set->mask + 1);
	vec_each(key, &set->keys)
		*slot_of(set, &key) = key_index + 1;
}

uint32_t key_number(struct arena *arena, struct key_set *set, const void *data, uint32_t size)
{
	struct key key = { data, size, hash_words(data, size) };

	if (set->keys.count >= set->mask / 2)
		grow(arena, set);
	uint32_t *slot = slot_of(set, &key);

	if (!*slot) {
		key.data = arena_copy(arena, data, size);
		vec_push(arena, &set->keys, key);
		*slot = set->keys.count;
	}
	return *slot - 1;
}
