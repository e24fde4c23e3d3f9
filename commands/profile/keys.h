/* Numbers binary keys from 0, in the order that they first come. */
#ifndef COMMANDS_PROFILE_KEYS_H
#define COMMANDS_PROFILE_KEYS_H

#include "common/base/arena.h"

struct key {
	const void *data;
	uint32_t size, hash;
};

/* A zeroed struct is an empty set. */
struct key_set {
	VEC(struct key) keys;
	uint32_t *slots; /* 1 + an index into keys, or 0 */
	uint32_t mask;
};

/* The key is copied if it is new.  Its size is a multiple of 4, and it has no padding. */
uint32_t key_number(struct arena *arena, struct key_set *set, const void *data, uint32_t size);

#endif
