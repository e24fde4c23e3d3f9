/* The names that a JIT gives its code, in /tmp/perf-PID.map. */
#ifndef COMMANDS_PROFILE_GENERATED_H
#define COMMANDS_PROFILE_GENERATED_H

#include "common/base/arena.h"

#include <stdio.h>

struct code_map {
	int folder, file; /* either may be -1 */
	char name[32];
};

/* Call this while the process lives: it gets hold of the process's own /tmp, which a container may
 * take with it, and learns the id that the process has there. */
void code_map_open(struct code_map *map, int64_t pid);

/* The map as it is now, or NULL if there is none.  This closes `map`. */
FILE *code_map_take(struct code_map *map);

struct code_name {
	uint64_t address;
	const char *name; /* NULL until a map has one */
	uint32_t frame;	  /* the caller's own */
};

/* Sorts `wanted`, and names what it can.  A later line wins, as a JIT reuses its memory. */
void code_map_read(struct arena *arena, FILE *file, struct code_name *wanted, size_t count);

#endif
