#include "common/places.h"

#include "common/files.h"

#include <libgen.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A package makes this, and fills it whenever a kernel's headers are installed. */
#define SYSTEM_CACHE "/var/cache/spile"

static const char *own_folder(struct arena *arena)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	return self ? arena_strdup(arena, dirname(self)) : BINDIR;
}

const char *sibling_program(struct arena *arena, const char *name)
{
	return arena_printf(arena, "%s/%s", own_folder(arena), name);
}

const char *data_path(struct arena *arena, const char *name)
{
	/* make leaves the link spile-data, to the source tree, beside the programs it builds. */
	static const char *const relatives[] = { "spile-data", "../share/spile" };
	const char *own = own_folder(arena);

	for (size_t i = 0; i < ARRAY_SIZE(relatives); i++) {
		AUTO_FREE char *found =
			realpath(arena_printf(arena, "%s/%s", own, relatives[i]), NULL);

		if (found)
			return arena_printf(arena, "%s/%s", found, name);
	}
	return arena_printf(arena, "%s/%s", PKGDATADIR, name);
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static bool is_ours(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && status.st_uid == geteuid();
}

static const char *cache_root(struct arena *arena)
{
	if (setting("SPILE_CACHE"))
		return setting("SPILE_CACHE");
	if (setting("SYSTEMTAP_DIR"))
		return arena_printf(arena, "%s/spile", setting("SYSTEMTAP_DIR"));
	if (setting("XDG_CACHE_HOME"))
		return arena_printf(arena, "%s/spile", setting("XDG_CACHE_HOME"));
	if (geteuid() == 0 && is_ours(SYSTEM_CACHE))
		return SYSTEM_CACHE;
	/* Under sudo, HOME may still be that of the user who called it. */
	const struct passwd *user = is_ours(setting("HOME")) ? NULL : getpwuid(geteuid());
	const char *home = user ? user->pw_dir : setting("HOME");

	return home ? arena_printf(arena, "%s/.cache/spile", home) : NULL;
}

const char *cache_if_present(struct arena *arena)
{
	const char *root = cache_root(arena);
	struct stat status;

	if (!root || stat(root, &status) != 0)
		return NULL;
	return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) ? root : NULL;
}

/* Whoever can write to a folder above the cache can swap it, unless that folder is sticky. */
static void refuse_if_shared(const char *cache)
{
	AUTO_FREE char *copy = xstrdup(cache);

	for (char *path = copy; !same_text(path, "/"); path = dirname(path)) {
		struct stat status;

		if (stat(path, &status) != 0)
			die("cannot examine the cache folder %s: %m", path);
		bool sticky_parent = (status.st_mode & S_ISVTX) && !same_text(path, cache);
		bool own_group = status.st_gid == getegid() && status.st_gid == geteuid();
		bool open = (status.st_mode & (own_group ? S_IWOTH : S_IWOTH | S_IWGRP)) != 0;

		if ((status.st_uid != geteuid() && status.st_uid != 0) || (open && !sticky_parent))
			die("refusing the cache %s: another user can write to %s, and could swap "
			    "the modules in it; mend its owner and mode (chmod go-w), or set "
			    "SPILE_CACHE to a private folder",
			    cache, path);
	}
}

static const char *private_folder(struct arena *arena, const char *path)
{
	AUTO_FREE char *real = make_folders(path, 0700) ? realpath(path, NULL) : NULL;

	if (!real)
		die("cannot make the cache folder %s: %m; set SPILE_CACHE to a writable folder",
		    path);
	refuse_if_shared(real);
	return arena_strdup(arena, real);
}

const char *cache_folder(struct arena *arena, const char *name)
{
	const char *root = cache_root(arena);

	if (!root)
		die("there is no home folder to keep the cache in; set SPILE_CACHE to a folder");
	root = private_folder(arena, root);
	return private_folder(arena, arena_printf(arena, "%s/%s", root, name));
}
