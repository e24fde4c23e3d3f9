#include "common/files/own_files.h"

#include "common/files/carried.h"
#include "common/files/exposure.h"
#include "common/files/files.h"
#include "common/files/sysroot.h"
#include "config.h"

#include <libgen.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A package makes this, and fills it whenever a kernel's headers are installed. */
#define SYSTEM_CACHE "/var/cache/spile"

#define SELF "/proc/self/exe"

const char *own_file(struct arena *arena)
{
	AUTO_FREE char *self = realpath(SELF, NULL);

	return self && same_file(self, SELF) ? arena_strdup(arena, self) : SELF;
}

static const char *beside_us(struct arena *arena, const char *name)
{
	AUTO_FREE char *self = realpath(SELF, NULL);

	return arena_printf(arena, "%s/%s", self ? dirname(self) : BINDIR, name);
}

text_list own_program(struct arena *arena, const char *name)
{
	text_list words = { 0 };

	if (ONE_FILE)
		vec_push(arena, &words, own_file(arena));
	vec_push(arena, &words, ONE_FILE ? name : beside_us(arena, name));
	return words;
}

const char *data_path(struct arena *arena, const char *name)
{
	/* make leaves the link spile-data, to the source tree, beside the programs it builds. */
	static const char *const relatives[] = { "spile-data", "../share/spile" };

	if (ONE_FILE)
		return carried_path(arena, cache_folder(arena, CACHE_CARRIED), name);
	for (size_t i = 0; i < ARRAY_SIZE(relatives); i++) {
		AUTO_FREE char *found = realpath(beside_us(arena, relatives[i]), NULL);

		if (found)
			return arena_printf(arena, "%s/%s", found, name);
	}
	return arena_printf(arena, "%s/%s", PKGDATADIR, name);
}

const char *guest_init_path(struct arena *arena)
{
	return sysroot_file(arena, (ONE_FILE ? data_path : beside_us)(arena, "stap-vm-init"));
}

const char *one_file_for(struct arena *arena, const char *cpu)
{
	/* Where ./dev static leaves it, and where make installs it. */
	static const char *const relatives[] = { "static", "../libexec/spile/static" };

	if (ONE_FILE && same_text(cpu, OWN_CPU))
		return SELF;
	for (size_t i = 0; i < ARRAY_SIZE(relatives); i++) {
		const char *path =
			beside_us(arena, arena_printf(arena, "%s/%s/spile", relatives[i], cpu));

		if (file_exists(path))
			return path;
	}
	return NULL;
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

/* Whether the folder could be written in, once it was made. */
static bool is_writable(struct arena *arena, const char *folder)
{
	char *path = arena_strdup(arena, folder);

	while (!file_exists(path) && strlen(path) > 1)
		path = dirname(path);
	return is_folder(path) && access(path, W_OK) == 0;
}

static const char *temporary_cache(struct arena *arena)
{
	const char *parents[] = { setting("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++)
		if (parents[i] && is_folder(parents[i]) && is_writable(arena, parents[i]))
			return arena_printf(arena, "%s/spile-%u", parents[i], geteuid());
	return NULL;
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
	const char *usual = home ? arena_printf(arena, "%s/.cache/spile", home) : NULL;

	return usual && is_writable(arena, usual) ? usual : temporary_cache(arena);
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
		     : "the cache needs a home folder or a /tmp that can be written in; set "
		       "SPILE_CACHE to another folder";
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
