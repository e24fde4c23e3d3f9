#include "translator/debuginfo/pack.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "translator/debuginfo/object.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it whenever the layout or the meaning of any part changes. */
#define PACK_VERSION 5
#define PACK_MAGIC UINT64_C(0x6b63617065707300)

struct pack_header {
	uint64_t magic, size;
	struct {
		uint64_t offset, size;
	} parts[PACK_PARTS];
};

const char *pack_string(const struct pack *pack, uint32_t offset)
{
	return offset < pack->parts[0].size ? (const char *)pack->parts[0].data + offset : "";
}

uint32_t pack_add_string(struct pack_writer *writer, const char *text)
{
	struct buffer *strings = &writer->parts[0];

	if (!strings->length)
		buffer_add_char(strings, '\0');
	if (!text || !*text)
		return 0;
	uint32_t offset = strings->length;

	buffer_add(strings, text, strlen(text) + 1);
	return offset;
}

void pack_discard(struct pack_writer *writer)
{
	for (size_t i = 0; i < PACK_PARTS; i++)
		buffer_free(&writer->parts[i]);
	*writer = (struct pack_writer){ 0 };
}

static const char *pack_path(struct dbg *dbg, const char *name)
{
	if (!dbg->cache)
		dbg->cache = cache_folder(dbg->arena, "debuginfo");
	return arena_printf(dbg->arena, "%s/%s.%d", dbg->cache, name, PACK_VERSION);
}

static bool view_parts(const char *base, size_t size, struct pack *pack)
{
	const struct pack_header *header = (const void *)base;

	if (header->magic != PACK_MAGIC || header->size != size)
		return false;
	for (size_t i = 0; i < PACK_PARTS; i++) {
		uint64_t offset = header->parts[i].offset;

		if (offset > size || header->parts[i].size > size - offset)
			return false;
		pack->parts[i].data = base + offset;
		pack->parts[i].size = header->parts[i].size;
	}
	return true;
}

static void unmap_pack(void *base)
{
	munmap(base, ((const struct pack_header *)base)->size + SEAL_SIZE);
}

bool pack_open(struct dbg *dbg, const char *name, struct pack *pack)
{
	AUTO_CLOSE int fd = name ? open(pack_path(dbg, name), O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    status.st_size < (off_t)sizeof(struct pack_header) + SEAL_SIZE)
		return false;
	void *base = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (base == MAP_FAILED)
		return false;
	if (seal_check_mapped(base, status.st_size) != SEAL_SOUND ||
	    !view_parts(base, status.st_size - SEAL_SIZE, pack)) {
		munmap(base, status.st_size);
		return false;
	}
	dbg_on_close(dbg, unmap_pack, base);
	return true;
}

void pack_finish(struct dbg *dbg, struct pack_writer *writer, const char *name, struct pack *pack)
{
	struct pack_header header = { .magic = PACK_MAGIC, .size = sizeof(header) };

	for (size_t i = 0; i < PACK_PARTS; i++) {
		header.parts[i].offset = header.size;
		header.parts[i].size = writer->parts[i].length;
		header.size += (writer->parts[i].length + 7) & ~(size_t)7;
	}
	char *whole = xcalloc(1, header.size);

	memcpy(whole, &header, sizeof(header));
	for (size_t i = 0; i < PACK_PARTS; i++)
		memcpy(whole + header.parts[i].offset, buffer_text(&writer->parts[i]),
		       header.parts[i].size);
	pack_discard(writer);
	/* A cache that is full or read-only costs time, and nothing else. */
	if (name && write_sealed(pack_path(dbg, name), whole, header.size, 0600) &&
	    pack_open(dbg, name, pack)) {
		free(whole);
		return;
	}
	view_parts(whole, header.size, pack);
	dbg_on_close(dbg, free, whole);
}

void pack_link(struct dbg *dbg, const char *name, const char *alias)
{
	const char *path = pack_path(dbg, alias);

	unlink(path);
	if (symlink(strrchr(pack_path(dbg, name), '/') + 1, path) != 0)
		return; /* the next run reads the file again */
}

const char *pack_name_for_file(struct arena *arena, const char *kind, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	/* No device or inode, which a guest sees differently. */
	const int64_t stamp[] = { status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
				  status.st_ctim.tv_sec, status.st_ctim.tv_nsec };
	uint64_t hash = key_add(key_add_text(0, path), stamp, sizeof(stamp));

	return arena_printf(arena, "%s-%016" PRIx64, kind, hash);
}

/* Compares only `length` bytes; with `past`, equal items count as lower. */
static size_t search(const char *name, size_t length, bool past, size_t count, name_getter *name_of,
		     const void *data)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = strncmp(name_of(data, middle), name, length);

		if (order < 0 || (past && order == 0))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t first_not_below(const char *name, size_t count, name_getter *name_of, const void *data)
{
	return search(name, strlen(name) + 1, false, count, name_of, data);
}

#define GLOB_CHARACTERS "*?[\\"

void range_for_glob(const char *glob, size_t count, name_getter *name_of, const void *data,
		    size_t *first, size_t *end)
{
	size_t length = strcspn(glob, GLOB_CHARACTERS);

	*first = search(glob, length, false, count, name_of, data);
	*end = search(glob, length, true, count, name_of, data);
}

bool is_glob(const char *text)
{
	return strpbrk(text, GLOB_CHARACTERS) != NULL;
}

bool glob_matches(const char *glob, const char *text)
{
	return strcmp(glob, text) == 0 || (is_glob(glob) && fnmatch(glob, text, 0) == 0);
}
