/* Which files a process has as its code.  This only tells the loader what to prepare: a file that
 * it misses is asked for when a hit meets it. */
#ifndef LOADER_SYMBOLS_LIBRARIES_H
#define LOADER_SYMBOLS_LIBRARIES_H

#include "common/base/arena.h"

#include <sys/types.h>

/* The paths open the very files that the process mapped, even in a container or once deleted.
 * `seen` holds those of earlier calls, which are left out. */
struct table;
void libraries_of_process(struct arena *arena, pid_t process, struct table *seen, text_list *out);

/* Appends those that a program with this library is sure to open once it runs, as Java's launcher
 * does. */
void libraries_to_come(struct arena *arena, const char *library, text_list *out);

#endif
