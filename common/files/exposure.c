#include "common/files/exposure.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

/* In a user namespace, the system's files may show an owner other than root. */
static bool is_trusted(uid_t owner)
{
	struct stat system;

	return owner == 0 || owner == geteuid() ||
	       (stat("/", &system) == 0 && owner == system.st_uid);
}

/* A user's own group has no other members, but root's often has.  The group's bits also show what
 * an access list grants. */
static bool others_can_write(const struct stat *status)
{
	bool own_group = geteuid() && status->st_gid == getegid() && status->st_gid == geteuid();

	return status->st_mode & (own_group ? S_IWOTH : S_IWOTH | S_IWGRP);
}

static const char *walk(struct arena *arena, const char *folder, bool may_be_sticky)
{
	AUTO_FREE char *here = folder[0] == '/' ? NULL : getcwd(NULL, 0);
	char *rest = arena_printf(arena, "%s/%s", here ?: "", folder);
	const char *reached = "";
	bool is_shared = false;

	if (folder[0] != '/' && !here)
		return folder;
	for (int links = 0; rest;) {
		const char *name = strsep(&rest, "/");
		const char *path = arena_printf(arena, "%s/%s", reached, name);
		char target[PATH_MAX] = "";
		struct stat status;

		if (!*name && *reached)
			continue;
		if (lstat(path, &status) != 0)
			return NULL;
		if (!is_trusted(status.st_uid))
			return path;
		if (S_ISLNK(status.st_mode)) {
			if (++links > MOST_LINKS || readlink(path, target, sizeof(target) - 1) < 0)
				return path;
			rest = arena_printf(arena, "%s/%s", target, rest ?: "");
			reached = target[0] == '/' ? "" : reached;
			continue;
		}
		is_shared = others_can_write(&status);
		if (is_shared && !(status.st_mode & S_ISVTX))
			return path;
		reached = *name ? path : "";
	}
	return is_shared && !may_be_sticky ? reached : NULL;
}

const char *exposed_part(struct arena *arena, const char *folder)
{
	return walk(arena, folder, false);
}

const char *exposed_for_new_names(struct arena *arena, const char *folder)
{
	return walk(arena, folder, true);
}
