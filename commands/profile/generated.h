/* The names that a JIT gives its code, in a jitdump file or in /tmp/perf-PID.map. */
#ifndef COMMANDS_PROFILE_GENERATED_H
#define COMMANDS_PROFILE_GENERATED_H

#include "common/base/arena.h"

struct code_map {
	int folder, file; /* of the map; either may be -1 */
	int dump;	  /* or -1 */
	char name[32];
};

/* Call this while the process lives: it gets hold of the process's own /tmp, which a container may
 * take with it, and learns the id that the process has there. */
void code_map_open(struct code_map *map, int64_t pid);

struct naming {
	uint64_t time; /* from when it holds, by the monotonic clock; 0 in a map */
	const char *name;
};

typedef VEC(struct naming) naming_list;

/* The index of the one that held at a time.  Code may run before it is announced, so that is the
 * first if none did. */
static inline uint32_t naming_at(const naming_list *namings, uint64_t time)
{
	uint32_t index = namings->count - 1;

	while (index && namings->items[index].time > time)
		index--;
	return index;
}

struct code_name {
	uint64_t address;
	naming_list *namings; /* to add to */
};

/* Sorts `wanted`, names what it can, and closes `map`.  In a map a later line wins, as a JIT reuses
 * its memory. */
void code_map_read(struct arena *arena, struct code_map *map, struct code_name *wanted,
		   size_t count);

#endif
