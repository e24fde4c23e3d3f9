/* Works out which files the dynamic linker of glibc or musl would load for a program, by reading
 * files alone: nothing is run.  Paths are as the program would see them.
 *
 * Where the choice among builds of a library is the processor's, as in glibc-hwcaps folders, all of
 * them are given, since the program may run on another than this one. */
#ifndef COMMON_LOCATE_LINKER_H
#define COMMON_LOCATE_LINKER_H

#include "common/base/arena.h"

#include <sys/types.h>

struct linking {
	const char
		*file; /* where we can read the program; NULL for any of this machine's own ABI */
	const char *name; /* its real path, for $ORIGIN */
	pid_t root;	  /* the process, by its id in /proc, whose root and folder apply; or 0 */
	const char *library_path, *preload; /* $LD_LIBRARY_PATH and $LD_PRELOAD, or NULL */
};

/* The linker itself, and all that the program and its libraries need. */
text_list linker_libraries(struct arena *arena, const struct linking *linking);

/* What dlopen() would give the program.  The name may lack its ".so" and version. */
text_list linker_find(struct arena *arena, const struct linking *linking, const char *name);

/* The libraries of this machine that go by such a name, of every ABI. */
text_list linker_installed(struct arena *arena, const char *name);

/* The name that a library gives itself, or NULL. */
const char *linker_soname(struct arena *arena, const char *file);

/* Whether this is musl, which is its own linker and has no name for its C library. */
bool linker_is_musl(const char *path);

#endif
