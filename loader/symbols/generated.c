#include "loader/symbols/generated.h"

#include "common/elf/demangle.h"
#include "common/files/files.h"
#include "common/system/procfs.h"
#include "common/text/encoding.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_LINE 65536 /* the rest of a longer name is left out */

/* So many lines in a row that give no name mean that the file is no map. */
#define MOST_STRAY_LINES 1000

/* A naming is filed under each block that it touches, of the least size that makes those two at
 * most. */
#define LEAST_BLOCK_BITS 10
#define BLOCK_BITS_STEP 6
#define KEY_SIZE 24

struct naming {
	uint64_t start, size, time, order;
	const char *name;
	bool is_readable;
};

typedef VEC(struct naming *) naming_list;

/* The last id on the line "NSpid:" is that of the innermost namespace. */
static int64_t own_pid(int64_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", procfs_id((pid_t)pid));
	AUTO_BUFFER struct buffer status = { 0 };
	char *at = read_file(path, &status) ? strstr(buffer_text(&status), "\nNSpid:") : NULL;

	for (at = at ? strchr(at, '\t') : NULL; at && *at == '\t';)
		pid = strtoll(at, &at, 10);
	return pid;
}

/* Anyone can write to /tmp, so only a plain file will do. */
static int open_file(const struct code_map *map)
{
	struct stat status;

	if (fstatat(map->folder, map->name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return -1;
	return openat(map->folder, map->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

/* A JIT maps its dump, so that profilers can find it. */
static int open_dump(int64_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", procfs_id((pid_t)pid));
	AUTO_BUFFER struct buffer maps = { 0 };
	char *rest = read_file(path, &maps) ? maps.data : NULL;
	struct stat status;

	for (char *line; (line = strsep(&rest, "\n"));) {
		if (fnmatch("*/jit-*.dump", line, 0) != 0)
			continue;
		uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, NULL, 16);
		AUTO_FREE char *link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						 procfs_id((pid_t)pid), start, end);

		if (stat(link, &status) == 0 && S_ISREG(status.st_mode))
			return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	return -1;
}

void code_map_open(struct code_map *map, int64_t pid)
{
	const struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT };
	AUTO_FREE char *path = xasprintf("/proc/%d/root", procfs_id((pid_t)pid));
	AUTO_CLOSE int root = open(path, O_PATH | O_CLOEXEC);

	snprintf(map->name, sizeof(map->name), "perf-%" PRId64 ".map", own_pid(pid));
	map->folder = root < 0 ? open("/tmp", (int)how.flags)
			       : (int)syscall(SYS_openat2, root, "tmp", &how, sizeof(how));

	/* Some programs remove the file as they end. */
	map->file = open_file(map);
	map->dump = open_dump(pid);
}

void code_map_close(struct code_map *map)
{
	close_indirect(&map->folder);
	close_indirect(&map->file);
	close_indirect(&map->dump);
	map->folder = map->file = map->dump = -1;
}

static const char *key_of(char key[KEY_SIZE], uint64_t address, unsigned bits)
{
	snprintf(key, KEY_SIZE, "%x:%" PRIx64, bits & 63, address >> bits);
	return key;
}

static void file_under(struct code_map *map, uint64_t address, unsigned bits, struct naming *naming)
{
	char key[KEY_SIZE];
	naming_list *all = table_get(&map->blocks, key_of(key, address, bits));

	if (!all) {
		all = arena_new(&map->arena, naming_list);
		table_put(&map->arena, &map->blocks, arena_strdup(&map->arena, key), all);
	}
	vec_push(&map->arena, all, naming);
}

/* The name must be in the map's arena. */
static void add_naming(struct code_map *map, uint64_t start, uint64_t size, uint64_t time,
		       const char *name)
{
	struct naming naming = { start, size, time, map->count++, name, false };
	unsigned bits = LEAST_BLOCK_BITS;

	while (bits < 64 && size >> bits)
		bits += BLOCK_BITS_STEP;
	if (!*name || bits >= 64)
		return;
	struct naming *kept = arena_copy(&map->arena, &naming, sizeof(naming));

	file_under(map, start, bits, kept);
	if ((start + size) >> bits != start >> bits)
		file_under(map, start + size, bits, kept);
}

static bool is_better(const struct naming *one, const struct naming *other, uint64_t time)
{
	if (one->time == other->time)
		return one->order > other->order;
	return MAX(one->time, other->time) <= time ? one->time > other->time
						   : one->time < other->time;
}

const char *code_map_name(struct code_map *map, uint64_t address, uint64_t time)
{
	struct naming *best = NULL;
	char key[KEY_SIZE];

	for (unsigned bits = LEAST_BLOCK_BITS; map->count && bits < 64; bits += BLOCK_BITS_STEP) {
		const naming_list *all = table_get(&map->blocks, key_of(key, address, bits));

		for (uint32_t i = 0; all && i < all->count; i++)
			if (address - all->items[i]->start < all->items[i]->size &&
			    (!best || is_better(all->items[i], best, time)))
				best = all->items[i];
	}
	if (best && !best->is_readable) {
		best->name = demangled(&map->arena, best->name) ?: best->name;
		best->is_readable = true;
	}
	return best ? best->name : NULL;
}

/* A JVM writes its map afresh each time that it is asked to. */
static void follow_file(struct code_map *map)
{
	int file = open_file(map);
	struct stat before, now;

	if (fstat(file, &now) != 0)
		return;
	if (fstat(map->file, &before) != 0 || before.st_ino != now.st_ino ||
	    now.st_size < map->done)
		map->done = 0;
	close_indirect(&map->file);
	map->file = file;
}

static void read_line(struct code_map *map, char *line, unsigned *strays)
{
	char *middle, *name;

	line += starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	uint64_t start = strtoull(line, &middle, 16), size = strtoull(middle, &name, 16);

	if (middle == line || name == middle || (*name != ' ' && *name != '\t'))
		return;
	*strays = 0;
	name += strspn(name, " \t");
	add_naming(map, start, size, 0, arena_strndup(&map->arena, name, strcspn(name, "\r\n")));
}

/* A last line that has no end may yet grow, so it is read again. */
static void read_map(struct code_map *map)
{
	FILE *file = map->file < 0 || map->done < 0
			     ? NULL
			     : fdopen(fcntl(map->file, F_DUPFD_CLOEXEC, 0), "r");
	unsigned strays = 0;

	if (!file)
		return;
	AUTO_FREE char *line = xcalloc(MOST_LINE, 1);

	fseeko(file, map->done, SEEK_SET);
	while (strays++ < MOST_STRAY_LINES && fgets(line, MOST_LINE, file)) {
		read_line(map, line, &strays);
		map->done = feof(file) ? map->done : ftello(file);
	}
	if (!feof(file)) {
		caution("a process's /tmp/perf-PID.map holds something other than lines of START "
			"SIZE NAME, so the rest of it is not used");
		map->done = -1;
	}
	fclose(file);
}

#define DUMP_MAGIC 0x4a695444
#define DUMP_COUNTS_CYCLES 1
#define DUMP_LOAD 0
#define DUMP_MOVE 1

struct dump_header {
	uint32_t magic, version, size, machine, unused, pid;
	uint64_t time, flags;
};

/* The start of a record of either kind.  A load goes on with a name. */
struct dump_record {
	uint32_t kind, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t address;
	union {
		struct {
			uint64_t address, size, index;
			char name[MOST_LINE];
		} load;
		struct {
			uint64_t old_address, address, size, index;
		} move;
	};
};

static void read_record(struct code_map *map, const struct dump_record *record, uint64_t time)
{
	bool is_load = record->kind == DUMP_LOAD;
	char key[KEY_SIZE];

	key_of(key, is_load ? record->load.index : record->move.index, 0);
	if (is_load)
		table_put(&map->arena, &map->loads, arena_strdup(&map->arena, key),
			  arena_strdup(&map->arena, record->load.name));
	add_naming(map, is_load ? record->load.address : record->move.address,
		   is_load ? record->load.size : record->move.size, time,
		   table_get(&map->loads, key) ?: "");
}

/* Times that are not the samples' would put names in the wrong order, so then the last wins. */
static void read_dump(struct code_map *map)
{
	AUTO_FREE struct dump_record *record = xcalloc(1, sizeof(*record) + 1);
	struct dump_header header;
	const size_t head = offsetof(struct dump_record, pid);

	if (pread(map->dump, &header, sizeof(header), 0) != sizeof(header) ||
	    header.magic != DUMP_MAGIC)
		return;
	for (map->done = map->done ?: header.size;
	     pread(map->dump, record, head, map->done) == (ssize_t)head && record->size >= head;
	     map->done += record->size) {
		ssize_t size = MIN(record->size, sizeof(*record));

		if (record->kind > DUMP_MOVE ||
		    size <= (ssize_t)offsetof(struct dump_record, load.name))
			continue;
		if (pread(map->dump, record, size, map->done) != size)
			break;
		((char *)record)[size] = '\0';
		read_record(map, record, header.flags & DUMP_COUNTS_CYCLES ? 0 : record->time);
	}
}

void code_map_update(struct code_map *map)
{
	if (map->dump >= 0) {
		read_dump(map);
		return;
	}
	follow_file(map);
	read_map(map);
}
