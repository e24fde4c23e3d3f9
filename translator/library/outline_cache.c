#include "translator/library/outline_cache.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/own_files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Raise it whenever the layout changes, or what outline_scan() finds. */
#define OUTLINE_VERSION 1

/* The cache file is a list of strings: the stamp, then each name behind a digit for its kind.  A
 * string with only this mark ends each file's names. */
#define END_OF_FILE "."

static const char *stamp_of(struct arena *arena, const text_list *paths)
{
	uint64_t hash = 0;

	vec_each(path, paths) {
		struct stat status = { 0 };

		stat(path, &status);
		const int64_t stamp[] = { status.st_size, status.st_mtim.tv_sec,
					  status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
					  status.st_ctim.tv_nsec };

		hash = key_add(key_add_text(hash, path), stamp, sizeof(stamp));
	}
	return arena_printf(arena, "%d %016" PRIx64, OUTLINE_VERSION, hash);
}

static void add_name(void *out, enum name_kind kind, const char *name, size_t length)
{
	buffer_add_char(out, (char)('0' + kind));
	buffer_add(out, name, length);
	buffer_add_char(out, '\0');
}

/* Returns false if some file could not be read. */
static bool scan_files(const text_list *paths, struct buffer *out)
{
	AUTO_BUFFER struct buffer text = { 0 };
	bool is_whole = true;

	vec_each(path, paths) {
		buffer_clear(&text);
		if (read_file(path, &text)) {
			outline_scan(buffer_text(&text), add_name, out);
		} else {
			add_name(out, NAME_ANY, "", 0);
			is_whole = false;
		}
		buffer_add(out, END_OF_FILE, sizeof(END_OF_FILE));
	}
	return is_whole;
}

/* Returns false if the list is stale or damaged. */
static bool decode(struct arena *arena, const struct buffer *list, const char *stamp,
		   uint32_t file_count, outline_list *out)
{
	const char *at = arena_copy(arena, buffer_text(list), list->length + 1);
	const char *end = at + list->length;
	uint32_t file = 0;

	if (!same_text(at, stamp))
		return false;
	while ((at += strlen(at) + 1) < end) {
		if (same_text(at, END_OF_FILE))
			file++;
		else if (*at >= '0' && *at <= '0' + NAME_ANY && file < file_count)
			vec_push(arena, out, ((struct outline_entry){ file, *at - '0', at + 1 }));
		else
			return false;
	}
	return file == file_count;
}

/* Each installation has its own file; NULL if there is no cache. */
static const char *cache_path(struct arena *arena)
{
	const char *root = cache_if_present(arena);
	const char *folder = data_path(arena, "tapsets");

	return root ? arena_printf(arena, "%s/tapsets-%016" PRIx64, root, key_add_text(0, folder))
		    : NULL;
}

outline_list outlines_of(struct arena *arena, const text_list *paths)
{
	const char *path = cache_path(arena), *stamp = stamp_of(arena, paths);
	AUTO_BUFFER struct buffer list = { 0 };
	outline_list entries = { 0 };

	if (path && read_sealed(path, &list) && decode(arena, &list, stamp, paths->count, &entries))
		return entries;
	entries.count = 0;
	buffer_clear(&list);
	buffer_add(&list, stamp, strlen(stamp) + 1);
	/* A cache that is full or read-only costs time, and nothing else. */
	if (scan_files(paths, &list) && path)
		write_sealed(path, list.data, list.length, 0600);
	decode(arena, &list, stamp, paths->count, &entries);
	return entries;
}
