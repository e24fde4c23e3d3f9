/* Entries of the cache.  Each is a file or a folder that appears whole, by a rename, under a name
 * made from all that went into it, and is checked against its digest before each use. */
#ifndef BUILD_CACHE_H
#define BUILD_CACHE_H

#include "common/base/arena.h"
#include "common/files/digest.h"

#define CACHE_MODULES "modules"
#define CACHE_RUNTIMES "runtimes"
#define CACHE_OBJECTS "objects"
#define CACHE_SOURCES "sources"

const char *cache_entry(struct arena *arena, const char *kind, uint64_t key, const char *suffix);

/* Whether the entry exists.  It then counts as used, and is among the last to be evicted. */
bool cache_use(const char *path);

/* Reads a file of cache_put() into an empty buffer, and uses it.  False if missing or damaged. */
bool cache_get(const char *path, struct buffer *contents);

/* These exit with the reason if they cannot.  The second is for the files of a folder, which
 * sum_write() covers together. */
void cache_put(const char *path, const struct buffer *contents);
void cache_put_unsealed(const char *path, const struct buffer *contents);

/* Waits until no other process holds the lock of that key, printing `notice` first unless it is
 * NULL.  Closing the descriptor lets go. */
int cache_lock(struct arena *arena, uint64_t key, const char *notice);

/* Evicts what was used longest ago until the cache is within $SPILE_CACHE_MB.  cache_trim() looks
 * only once in a while, and spares what another run may be using. */
void cache_trim(struct arena *arena);
void cache_clean(struct arena *arena, unsigned verbosity);

#endif
