#include "common/files/own_files.h"

#include "common/files/exposure.h"
#include "common/files/files.h"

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

/* Under sudo, HOME may still be that of the user who called it. */
const char *own_home(struct arena *arena)
{
	const struct passwd *user = is_ours(setting("HOME")) ? NULL : getpwuid(geteuid());

	return user ? arena_strdup(arena, user->pw_dir) : setting("HOME");
}

static const char *cache_root(struct arena *arena)
{
	const char *shared = setting("XDG_CACHE_HOME");

	if (setting("SPILE_CACHE"))
		return setting("SPILE_CACHE");
	if (setting("SYSTEMTAP_DIR"))
		return arena_printf(arena, "%s/spile", setting("SYSTEMTAP_DIR"));
	/* This too may have come through sudo. */
	if (shared && !exposed_for_new_names(arena, shared))
		return arena_printf(arena, "%s/spile", shared);
	if (geteuid() == 0 && is_ours(SYSTEM_CACHE))
		return SYSTEM_CACHE;
	const char *home = own_home(arena);

	return home ? arena_printf(arena, "%s/.cache/spile", home) : NULL;
}

const char *cache_if_present(struct arena *arena)
{
	const char *root = cache_root(arena);

	return is_ours(root) && !exposed_part(arena, root) ? root : NULL;
}

static const char *why_exposed(struct arena *arena, const char *cache)
{
	const char *part = exposed_part(arena, cache);

	if (!part)
		return NULL;
	return arena_printf(arena,
			    "refusing the cache %s: another user can write to %s, and could swap "
			    "the modules in it; mend its owner and mode (chmod go-w) and remove "
			    "the cache, or set SPILE_CACHE to a private folder",
			    cache, part);
}

const char *cache_trouble(struct arena *arena, const char **root)
{
	*root = cache_root(arena);
	return *root ? why_exposed(arena, *root)
		     : "there is no home folder to keep the cache in; set SPILE_CACHE to a folder";
}

const char *cache_folder(struct arena *arena, const char *name)
{
	const char *root, *trouble = cache_trouble(arena, &root);

	if (trouble)
		die("%s", trouble);
	const char *path = arena_printf(arena, "%s/%s", root, name);

	if (!make_folders(path, 0700))
		die("cannot make the cache folder %s: %m; set SPILE_CACHE to a writable folder",
		    path);

	/* In a sticky folder, another user may have been quicker to make the cache. */
	trouble = why_exposed(arena, root) ?: why_exposed(arena, path);
	if (trouble)
		die("%s", trouble);
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? arena_strdup(arena, real) : path;
}
