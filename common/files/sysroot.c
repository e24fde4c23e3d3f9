#include "common/files/sysroot.h"

#include "common/files/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_LINKS 40

static char folder[PATH_MAX];

bool sysroot_choose(const char *given)
{
	if (!realpath(given, folder))
		return false;
	errno = ENOTDIR;
	if (!same_text(folder, "/"))
		return is_folder(folder);
	folder[0] = '\0';
	return true;
}

const char *sysroot(void)
{
	return *folder ? folder : NULL;
}

static const char *follow(struct arena *arena, const char *root, bool has_ours_beneath,
			  const char *path)
{
	char *rest = arena_strdup(arena, path);
	char *reached = arena_strdup(arena, "");

	for (int links = 0; rest;) {
		const char *name = strsep(&rest, "/");
		char target[PATH_MAX] = "";

		if (same_text(name, "..") && *reached)
			*strrchr(reached, '/') = '\0';
		if (!*name || same_text(name, ".") || same_text(name, ".."))
			continue;
		char *step = arena_printf(arena, "%s/%s", reached, name);
		ssize_t length = readlink(arena_printf(arena, "%s%s", root, step), target,
					  sizeof(target) - 1);

		if (length < 0 && errno == ENOENT && has_ours_beneath)
			length = readlink(step, target, sizeof(target) - 1);
		if (length < 0) {
			if (errno != EINVAL)
				return NULL;
			reached = step;
			continue;
		}
		if (++links > MOST_LINKS)
			return NULL;
		if (target[0] == '/')
			*reached = '\0';
		rest = arena_printf(arena, "%s/%s", target, rest ?: "");
	}
	return reached;
}

const char *real_path_under(struct arena *arena, const char *root, const char *path)
{
	return follow(arena, root, false, path);
}

const char *sysroot_real_path(struct arena *arena, const char *path)
{
	if (sysroot() && path[0] == '/' && !starts_with(path, "/proc/"))
		return follow(arena, folder, true, path);
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? arena_strdup(arena, real) : NULL;
}

const char *sysroot_file(struct arena *arena, const char *path)
{
	const char *real = sysroot() && path[0] == '/' ? sysroot_real_path(arena, path) : NULL;
	const char *inside = real ? arena_printf(arena, "%s%s", folder, real) : NULL;

	return inside && file_exists(inside)	? inside
	       : real && !same_file(real, path) ? real
						: path;
}
