/* Another process, as /proc shows it. */
#ifndef COMMON_SYSTEM_PROCFS_H
#define COMMON_SYSTEM_PROCFS_H

#include "common/base/arena.h"

#include <sys/types.h>

/* The folder in /proc of the process that we know as `pid`; 0 if there is no such process.  The two
 * differ after `unshare --pid` with no /proc of its own. */
pid_t procfs_id(pid_t pid);

/* The path by which we reach what a process knows as `path`, which is absolute: its symbolic links
 * are followed as they would be under that process's root.  NULL if it has no such file.
 * `id` is from procfs_id(). */
const char *procfs_file(struct arena *arena, pid_t id, const char *path);

/* As realpath(), for that process, or with an id of 0 for ourselves. */
const char *procfs_real_path(struct arena *arena, pid_t id, const char *path);

/* The plainest path by which we reach what the process knows as `path`; or NULL. */
const char *procfs_reach(struct arena *arena, pid_t id, const char *path);

/* "/proc/ID/NAME"; and the text of that link, or NULL.  For a link, an id of 0 is ourselves. */
const char *procfs_path(struct arena *arena, pid_t id, const char *name);
const char *procfs_link(struct arena *arena, pid_t id, const char *name);

/* Ends the path of a file that has been removed or replaced. */
#define PROCFS_DELETED " (deleted)"

#endif
