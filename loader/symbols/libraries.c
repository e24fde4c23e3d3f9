#include "loader/symbols/libraries.h"

#include "common/base/table.h"
#include "common/files/files.h"

#include <stdlib.h>
#include <string.h>

void libraries_of_process(struct arena *arena, pid_t process, struct table *seen, text_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", process);
	AUTO_BUFFER struct buffer maps = { 0 };

	if (!read_file(path, &maps))
		return;
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		/* START-END MODE OFFSET DEVICE INODE PATH */
		unsigned long long start = strtoull(line, &line, 16);
		unsigned long long end = *line ? strtoull(line + 1, &line, 16) : 0;
		const char *identity = starts_with(line, " r-xp ") ? strchr(line + 6, ' ') : NULL;

		if (!identity || !strchr(identity, '/') || table_get(seen, identity))
			continue;
		table_put(arena, seen, arena_strdup(arena, identity), seen);
		vec_push(arena, out,
			 arena_printf(arena, "/proc/%d/map_files/%llx-%llx", process, start, end));
	}
}

void libraries_to_come(struct arena *arena, const char *library, text_list *out)
{
	static const char *const names[] = { "server/libjvm.so", "libjava.so", "libjimage.so",
					     "libnet.so",	 "libnio.so",  "libzip.so" };

	for (size_t i = 0; i < ARRAY_SIZE(names) && ends_with(library, "/libjli.so"); i++)
		vec_push(arena, out,
			 arena_printf(arena, "%.*s%s", (int)(basename(library) - library), library,
				      names[i]));
}
