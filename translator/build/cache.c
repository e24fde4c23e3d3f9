#include "translator/build/cache.h"

#include "common/files/carried.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "translator/build/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define USUAL_LIMIT_MB 256
#define TOUCH_SECONDS 60 /* an entry's time of last use is at most this much out of date */
#define IN_USE_SECONDS 600
#define TRIM_SECONDS 60
#define STALE_SECONDS (90L * 24 * 3600)

/* Only these are cleaned, since the cache may have been put in a folder that holds other things. */
static const struct kind {
	const char *folder, *pattern;
} kinds[] = {
	{ CACHE_MODULES, "stap_*" }, { CACHE_RUNTIMES, "stap_*" }, { CACHE_OBJECTS, "stap_*" },
	{ CACHE_SOURCES, "stap_*" }, { "debuginfo", "*.[0-9]" },   { "vm", "initrd-*" },
	{ "programs", "*-[0-9]*" },  { CACHE_CARRIED, "stap_*" },  { ".", "tapsets-*" },
};

struct entry {
	const char *path;
	time_t used;
	int64_t bytes;
};

typedef VEC(struct entry) entry_list;

const char *cache_entry(struct arena *arena, const char *kind, uint64_t key, const char *suffix)
{
	return arena_printf(arena, "%s/stap_%016" PRIx64 "%s", cache_folder(arena, kind), key,
			    suffix);
}

bool cache_use(const char *path)
{
	struct stat status;

	/* Another user may have left it while the cache was open to them. */
	if (stat(path, &status) != 0 || status.st_uid != geteuid())
		return false;
	if (status.st_mtime + TOUCH_SECONDS < time(NULL))
		utimensat(AT_FDCWD, path, NULL, 0);
	return true;
}

bool cache_get(const char *path, struct buffer *contents)
{
	return cache_use(path) && read_sealed(path, contents);
}

static _Noreturn void cannot_write(const char *path)
{
	die("cannot write %s: %m; make room, or set SPILE_CACHE to another folder", path);
}

void cache_put(const char *path, const struct buffer *contents)
{
	if (!write_sealed(path, contents->data, contents->length, 0644))
		cannot_write(path);
}

void cache_put_unsealed(const char *path, const struct buffer *contents)
{
	if (!replace_file(path, contents->data, contents->length, 0644))
		cannot_write(path);
}

int cache_lock(struct arena *arena, uint64_t key, const char *notice)
{
	const char *path = cache_entry(arena, "locks", key, "");
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	/* Without a lock, work may be done twice, but the renames still keep the cache sound. */
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return fd;
	if (notice)
		fprintf(stderr, "%s\n", notice);
	while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
		scratch_heed_signals();
	return fd;
}

static int64_t limit_in_bytes(void)
{
	const char *setting = getenv("SPILE_CACHE_MB");
	int64_t limit = USUAL_LIMIT_MB;

	if (setting && *setting &&
	    (!parse_integer(setting, &limit) || limit < 0 || limit > INT32_MAX))
		die("SPILE_CACHE_MB is '%s'; set it to a whole number of megabytes", setting);
	return limit << 20;
}

static int64_t bytes_under(struct arena *arena, const char *folder)
{
	text_list paths = { 0 };
	int64_t bytes = 0;
	struct stat status;

	list_files(arena, folder, "", &paths);
	vec_each(path, &paths)
		if (lstat(path, &status) == 0)
			bytes += status.st_blocks * 512;
	return bytes;
}

static void list_entries(struct arena *arena, const struct kind *kind, entry_list *entries)
{
	const char *folder = cache_folder(arena, kind->folder);
	DIR *stream = opendir(folder);

	if (!stream)
		return;
	for (const struct dirent *found; (found = readdir(stream));) {
		struct entry entry = { arena_printf(arena, "%s/%s", folder, found->d_name), 0, 0 };
		struct stat status;

		if (fnmatch(kind->pattern, found->d_name, 0) != 0 ||
		    lstat(entry.path, &status) != 0)
			continue;
		/* Not every reader calls cache_use(). */
		bool read_since = S_ISREG(status.st_mode) && status.st_atime > status.st_mtime;

		entry.used = read_since ? status.st_atime : status.st_mtime;
		entry.bytes = S_ISDIR(status.st_mode) ? bytes_under(arena, entry.path)
						      : status.st_blocks * 512;
		vec_push(arena, entries, entry);
	}
	closedir(stream);
}

static int by_use(const void *a, const void *b)
{
	const struct entry *first = a;
	const struct entry *second = b;

	return (first->used > second->used) - (first->used < second->used);
}

/* The rename keeps other runs from seeing half of a folder.  A file needs none, and an overlay
 * would copy it. */
static bool evict(struct arena *arena, const char *path)
{
	const char *doomed = arena_printf(arena, "%s.evicted", path);

	return unlink(path) == 0 || remove_tree(rename(path, doomed) == 0 ? doomed : path);
}

static void shrink(struct arena *arena, time_t spare_after, unsigned verbosity)
{
	int64_t limit = limit_in_bytes();
	time_t stale = time(NULL) - STALE_SECONDS;
	entry_list entries = { 0 };
	int64_t total = 0;
	unsigned removed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		list_entries(arena, &kinds[i], &entries);
	if (entries.count)
		qsort(entries.items, entries.count, sizeof(struct entry), by_use);
	vec_each(entry, &entries)
		total += entry.bytes;
	vec_each(entry, &entries) {
		if ((total <= limit && entry.used > stale) || entry.used > spare_after)
			break;
		if (evict(arena, entry.path)) {
			total -= entry.bytes;
			removed++;
		}
	}
	if (verbosity)
		fprintf(stderr,
			"Removed %u of %u entries; the cache holds %.1f of %" PRId64 " MB.\n",
			removed, entries.count, (double)total / (1 << 20), limit >> 20);
}

void cache_trim(struct arena *arena)
{
	const char *stamp = arena_printf(arena, "%s/trimmed", cache_folder(arena, "locks"));
	time_t now = time(NULL);
	struct stat status;

	if (stat(stamp, &status) == 0 && labs(now - status.st_mtime) < TRIM_SECONDS)
		return;
	replace_file(stamp, "", 0, 0600);
	shrink(arena, now - IN_USE_SECONDS, 0);
}

void cache_clean(struct arena *arena, unsigned verbosity)
{
	shrink(arena, INT64_MAX, verbosity);
}
