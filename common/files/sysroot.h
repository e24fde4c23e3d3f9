/* Another system's files, in a folder.  They are laid over this machine's own: a path leads to that
 * system's file if it has one.  A guest sees the same. */
#ifndef COMMON_FILES_SYSROOT_H
#define COMMON_FILES_SYSROOT_H

#include "common/base/arena.h"

/* For the rest of the process's life.  False, with errno, if it is no folder. */
bool sysroot_choose(const char *folder);

/* Its real path; NULL if there is none. */
const char *sysroot(void);

/* Where we can read that system's file.  The path comes back as it is if that leads to it, or if
 * there is no such file. */
const char *sysroot_file(struct arena *arena, const char *path);

/* As realpath() would give it there, or NULL. */
const char *sysroot_real_path(struct arena *arena, const char *path);

/* The same, of an absolute path under any root, with nothing beneath it. */
const char *real_path_under(struct arena *arena, const char *root, const char *path);

#endif
