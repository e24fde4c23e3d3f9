/* Finds the file that holds an object's DWARF. */
#include "translator/debuginfo/sites.h"

#include <stdlib.h>
#include <string.h>

text_list debug_folders(struct arena *arena)
{
	char *rest = arena_strdup(arena, getenv("SPILE_DEBUG_PATH") ?: "/usr/lib/debug");
	text_list folders = { 0 };

	for (char *folder; (folder = strsep(&rest, ":"));)
		if (*folder)
			vec_push(arena, &folders, folder);
	return folders;
}

text_list vmlinux_paths(struct dbg *dbg, bool with_debug)
{
	const struct kernel *kernel = dbg->kernel;
	struct arena *arena = dbg->arena;
	text_list paths = { 0 }, folders = with_debug ? debug_folders(arena) : paths;

	vec_push(arena, &paths, arena_printf(arena, "%s/vmlinux", kernel->build_folder));
	vec_push(arena, &paths, arena_printf(arena, "/boot/vmlinux-%s", kernel->release));
	vec_each(folder, &folders) {
		vec_push(arena, &paths,
			 arena_printf(arena, "%s/boot/vmlinux-%s", folder, kernel->release));
		vec_push(arena, &paths,
			 arena_printf(arena, "%s%s/vmlinux", folder, kernel->modules_folder));
	}
	return paths;
}
