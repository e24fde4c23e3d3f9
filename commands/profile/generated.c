#include "commands/profile/generated.h"

#include "common/elf/demangle.h"
#include "common/files/files.h"
#include "common/system/procfs.h"
#include "common/text/encoding.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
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
}

FILE *code_map_take(struct code_map *map)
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

void code_map_read(struct arena *arena, FILE *file, struct code_name *wanted, size_t count)
{
	AUTO_FREE char *bytes = xcalloc(MOST_LINE, 1);
	unsigned strays = 0;

	qsort(wanted, count, sizeof(*wanted), by_address);
	while (strays++ < MOST_STRAY_LINES && fgets(bytes, MOST_LINE, file)) {
		char *line =
			bytes + (starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
		char *middle, *name;
		uint64_t start = strtoull(line, &middle, 16), size = strtoull(middle, &name, 16);
		const char *kept = NULL;

		if (middle == line || name == middle || (*name != ' ' && *name != '\t'))
			continue;
		strays = 0;
		name += strspn(name, " \t");
		name[strcspn(name, "\r\n")] = '\0';
		for (size_t i = first_from(wanted, count, start);
		     *name && i < count && wanted[i].address - start < size; i++) {
			if (!kept)
				kept = demangled(arena, name) ?: arena_strdup(arena, name);
			wanted[i].name = kept;
		}
	}
	if (!feof(file))
		caution("a process's /tmp/perf-PID.map holds something other than lines of START "
			"SIZE NAME, so the rest of it is not used");
}
