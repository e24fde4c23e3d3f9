/* A pack is a cache file of flat arrays, used in place through mmap(). */
#ifndef DEBUGINFO_PACK_H
#define DEBUGINFO_PACK_H

#include "common/base/buffer.h"
#include "common/base/table.h"

#define PACK_PARTS 10

struct dbg;

/* Part 0 holds strings, which the others give by offset; offset 0 is "". */
struct pack {
	struct {
		const void *data;
		size_t size;
	} parts[PACK_PARTS];
};

#define pack_count(pack, part, type) ((pack)->parts[part].size / sizeof(type))

/* A zeroed struct is an empty writer. */
struct pack_writer {
	struct buffer parts[PACK_PARTS];
};

const char *pack_string(const struct pack *pack, uint32_t offset);
uint32_t pack_add_string(struct pack_writer *writer, const char *text);
void pack_discard(struct pack_writer *writer);

/* False if the cache has no sound pack of that name and of this version. */
bool pack_open(struct dbg *dbg, const char *name, struct pack *pack);

/* Moves what was written into `pack`, and into the cache unless `name` is NULL. */
void pack_finish(struct dbg *dbg, struct pack_writer *writer, const char *name, struct pack *pack);

/* Gives a pack in the cache a second name. */
void pack_link(struct dbg *dbg, const char *name, const char *alias);

/* A name that changes whenever the file at `path` does; NULL if there is no such file. */
const char *pack_name_for_file(struct arena *arena, const char *kind, const char *path);

/* The first of `count` items, in strcmp() order of name_of(), that is not below `name`. */
typedef const char *name_getter(const void *data, size_t index);
size_t first_not_below(const char *name, size_t count, name_getter *name_of, const void *data);

/* The items from *first to *end include all those that match `glob`. */
void range_for_glob(const char *glob, size_t count, name_getter *name_of, const void *data,
		    size_t *first, size_t *end);

bool is_glob(const char *text);
bool glob_matches(const char *glob, const char *text);

#endif
