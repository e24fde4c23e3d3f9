/* Which files a process has, or a program will have, as its code.  These only tell the loader what
 * to prepare: a file that they miss is asked for when a hit meets it. */
#ifndef LOADER_SYMBOLS_LIBRARIES_H
#define LOADER_SYMBOLS_LIBRARIES_H

#include "loader/symbols/object.h"

#include <sys/types.h>

/* Each appends paths that are not yet in `out`. */

/* The dynamic linker and the libraries that an object names, without running anything. */
void libraries_of_object(struct arena *arena, struct object *object, text_list *out);

/* The paths open the very files that the process mapped, even in a container or once deleted.
 * `seen` holds those of earlier calls, which are left out. */
struct table;
void libraries_of_process(struct arena *arena, pid_t process, struct table *seen, text_list *out);

/* Each word of a shell command that names a program. */
void programs_of_command(struct arena *arena, const char *command, text_list *out);

#endif
