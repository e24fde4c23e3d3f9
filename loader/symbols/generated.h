/* The names that a JIT gives its code, in a jitdump file or in /tmp/perf-PID.map. */
#ifndef LOADER_SYMBOLS_GENERATED_H
#define LOADER_SYMBOLS_GENERATED_H

#include "common/base/table.h"

#include <sys/types.h>

struct code_map {
	int folder, file; /* of the map; either may be -1 */
	int dump;	  /* or -1 */
	char name[32];

	/* Private */
	off_t done; /* of whichever is read; -1 once it has proved to be no map */
	struct arena arena;
	struct table blocks; /* the namings that touch each */
	struct table loads;  /* the names in a dump by index, for code that moves */
	uint64_t count;
};

/* Call this while the process lives: it gets hold of the process's own /tmp, which a container may
 * take with it, and learns the id that the process has there. */
void code_map_open(struct code_map *map, int64_t pid);

/* Reads what the JIT has written since the last call. */
void code_map_update(struct code_map *map);

/* Gives up the files.  The names last until the arena is freed. */
void code_map_close(struct code_map *map);

/* The name that held at a time, by the monotonic clock; or NULL.  Code may run before it is
 * announced, so that is the first if none did.  A map has no times, and there a later line wins. */
const char *code_map_name(struct code_map *map, uint64_t address, uint64_t time);

#endif
