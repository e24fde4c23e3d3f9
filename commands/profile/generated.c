#include "commands/profile/generated.h"

#include "common/base/table.h"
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

/* The map as it is now, or NULL if there is none. */
static FILE *take_map(struct code_map *map)
{
	int file = open_file(map);

	close_indirect(&map->folder);
	if (file < 0)
		file = map->file;
	else
		close_indirect(&map->file);
	map->folder = map->file = -1;
	return file < 0 ? NULL : fdopen(file, "r");
}

static int by_address(const void *a, const void *b)
{
	const struct code_name *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static size_t first_from(const struct code_name *wanted, size_t count, uint64_t address)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (wanted[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct naming_job {
	struct arena *arena;
	struct code_name *wanted;
	size_t count;
};

/* Of two with the same time, the later wins. */
static void name_range(const struct naming_job *job, uint64_t start, uint64_t size,
		       struct naming naming)
{
	bool is_kept = false;

	for (size_t i = first_from(job->wanted, job->count, start);
	     *naming.name && i < job->count && job->wanted[i].address - start < size; i++) {
		naming_list *all = job->wanted[i].namings;

		if (!is_kept)
			naming.name = demangled(job->arena, naming.name)
					      ?: arena_strdup(job->arena, naming.name);
		is_kept = true;
		all->count -= all->count && all->items[all->count - 1].time == naming.time;
		vec_push(job->arena, all, naming);
	}
}

static void read_map(const struct naming_job *job, FILE *file)
{
	AUTO_FREE char *bytes = xcalloc(MOST_LINE, 1);
	unsigned strays = 0;

	while (strays++ < MOST_STRAY_LINES && fgets(bytes, MOST_LINE, file)) {
		char *line =
			bytes + (starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
		char *middle, *name;
		uint64_t start = strtoull(line, &middle, 16), size = strtoull(middle, &name, 16);

		if (middle == line || name == middle || (*name != ' ' && *name != '\t'))
			continue;
		strays = 0;
		name += strspn(name, " \t");
		name[strcspn(name, "\r\n")] = '\0';
		name_range(job, start, size, (struct naming){ 0, name });
	}
	if (!feof(file))
		caution("a process's /tmp/perf-PID.map holds something other than lines of START "
			"SIZE NAME, so the rest of it is not used");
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

/* Times that are not the samples' would put names in the wrong order, so then the last wins. */
static void read_dump(const struct naming_job *job, int file)
{
	AUTO_FREE struct dump_record *record = xcalloc(1, sizeof(*record) + 1);
	struct table names = { 0 }; /* by index, for code that moves */
	struct arena arena = { 0 };
	struct dump_header header;
	const size_t head = offsetof(struct dump_record, pid);

	if (pread(file, &header, sizeof(header), 0) != sizeof(header) || header.magic != DUMP_MAGIC)
		return;
	for (off_t at = header.size;
	     pread(file, record, head, at) == (ssize_t)head && record->size >= head;
	     at += record->size) {
		ssize_t size = MIN(record->size, sizeof(*record));
		struct naming naming = { header.flags & DUMP_COUNTS_CYCLES ? 0 : record->time,
					 NULL };

		if (record->kind > DUMP_MOVE ||
		    size <= (ssize_t)offsetof(struct dump_record, load.name) ||
		    pread(file, record, size, at) != size)
			continue;
		((char *)record)[size] = '\0';
		if (record->kind == DUMP_LOAD) {
			naming.name = arena_strdup(&arena, record->load.name);
			table_put(&arena, &names,
				  arena_printf(&arena, "%" PRIx64, record->load.index),
				  (void *)naming.name);
			name_range(job, record->load.address, record->load.size, naming);
		} else {
			naming.name = table_get(&names, arena_printf(&arena, "%" PRIx64,
								     record->move.index))
					      ?: "";
			name_range(job, record->move.address, record->move.size, naming);
		}
	}
	arena_free(&arena);
}

void code_map_read(struct arena *arena, struct code_map *map, struct code_name *wanted,
		   size_t count)
{
	const struct naming_job job = { arena, wanted, count };
	FILE *file = take_map(map);

	qsort(wanted, count, sizeof(*wanted), by_address);
	if (map->dump >= 0)
		read_dump(&job, map->dump);
	else if (file)
		read_map(&job, file);
	if (file)
		fclose(file);
	close_indirect(&map->dump);
}
