/* Containers, as Docker, containerd, CRI-O and podman record them.  No daemon is asked: each writes
 * its files before it makes the container's cgroup. */
#ifndef COMMON_SYSTEM_CONTAINERS_H
#define COMMON_SYSTEM_CONTAINERS_H

#include "common/base/arena.h"

#include <sys/types.h>

struct container {
	const char *id, *name; /* NULL if it is none */
	const char *pod;       /* NAMESPACE/NAME, or "" */
};

/* The one whose own cgroup has that path from the root, as "/system.slice/docker-ID.scope". */
struct container container_at(struct arena *arena, const char *path);

/* The one that a process is in. */
struct container container_of_process(struct arena *arena, pid_t pid);

/* A scope is what a run is limited to: the path of a cgroup, or a text that stands for containers.
 * This applies the flag "cgroup", "container" or "pod" to one that may be NULL, or complains. */
bool scope_choose(struct arena *arena, const char **scope, const char *flag, const char *value);
bool scope_is_by_name(const char *scope);
bool scope_has(struct arena *arena, const char *scope, const struct container *container);
const char *scope_title(struct arena *arena, const char *scope); /* as "container web" */

#endif
