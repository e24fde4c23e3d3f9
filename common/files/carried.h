/* The files that the single file carries inside it: a tar archive, each of whose members is a
 * gzipped one that holds the folder or the file of the same name. */
#ifndef COMMON_FILES_CARRIED_H
#define COMMON_FILES_CARRIED_H

#include "common/base/arena.h"

/* The folder of the cache that they are unpacked in. */
#define CACHE_CARRIED "carried"

/* Unpacks `name` under the folder `home`, and returns its path.  Each call checks every file, and
 * writes those that are missing or differ.  It exits if it cannot. */
const char *carried_path(struct arena *arena, const char *home, const char *name);

#endif
