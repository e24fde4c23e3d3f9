#include "common/locate/libraries.h"

#include "common/base/table.h"
#include "common/files/files.h"
#include "common/files/sysroot.h"
#include "common/locate/linker.h"
#include "common/locate/locate.h"
#include "common/system/command_text.h"
#include "common/system/procfs.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct found {
	struct arena *arena;
	text_list paths;
	struct table files, mappings;
};

static bool is_new(struct found *found, const char *path)
{
	struct stat status;

	if (!path || stat(sysroot_file(found->arena, path), &status) != 0)
		return false;
	const char *key = arena_printf(found->arena, "%ju %ju", (uintmax_t)status.st_dev,
				       (uintmax_t)status.st_ino);

	if (table_get(&found->files, key))
		return false;
	table_put(found->arena, &found->files, key, found);
	return true;
}

/* A file that two processes reach by two paths is probed once. */
static void add(struct found *found, const char *path)
{
	if (is_new(found, path))
		vec_push(found->arena, &found->paths, path);
}

static void add_mapped(struct found *found, pid_t id)
{
	struct arena *arena = found->arena;
	const char *program = procfs_link(arena, id, "exe");
	AUTO_BUFFER struct buffer maps = { 0 };

	read_file(procfs_path(arena, id, "maps"), &maps);
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		/* START-END MODE OFFSET DEVICE INODE PATH */
		unsigned long long start = strtoull(line, &line, 16);
		unsigned long long end = *line ? strtoull(line + 1, &line, 16) : 0;
		const char *path = strchr(line, '/');

		if (!path || !starts_with(line + 3, "xp ") || same_text(path, program) ||
		    table_get(&found->mappings, line))
			continue;
		table_put(arena, &found->mappings, arena_strdup(arena, line), found);
		path = arena_strdup(arena, path);
		if (ends_with(path, PROCFS_DELETED))
			add(found,
			    procfs_path(arena, id,
					arena_printf(arena, "map_files/%llx-%llx", start, end)));
		else
			add(found, procfs_reach(arena, id, path) ?: path);
	}
}

static pid_t parent_of(struct arena *arena, pid_t id)
{
	AUTO_BUFFER struct buffer text = { 0 };

	/* ID (NAME) STATE PARENT ... */
	const char *end = read_file(procfs_path(arena, id, "stat"), &text)
				  ? strrchr(buffer_text(&text), ')')
				  : NULL;

	return end && strlen(end) > 4 ? (pid_t)strtol(end + 4, NULL, 10) : 0;
}

static bool runs(struct arena *arena, pid_t id, const char *program)
{
	return !*program || same_file(procfs_path(arena, id, "exe"), program);
}

/* Of the processes that run the program and descend from `ancestor`, which may be 0 for any. */
static void add_running(struct found *found, const char *program, pid_t ancestor)
{
	pid_t self = procfs_id(getpid());
	glob_t folders;

	if (glob("/proc/[1-9]*", 0, NULL, &folders))
		return;
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		pid_t id = (pid_t)strtol(basename(folders.gl_pathv[i]), NULL, 10), above = id;

		if (id == self || !runs(found->arena, id, program))
			continue;
		while (ancestor && above && above != ancestor)
			above = parent_of(found->arena, above);
		if (above)
			add_mapped(found, id);
	}
	globfree(&folders);
}

static text_list settings_of(struct arena *arena, const struct library_user *user,
			     const char *variable)
{
	AUTO_BUFFER struct buffer all = { 0 };
	const char *prefix = arena_printf(arena, "%s=", variable), *value = "";
	text_list values = { 0 };

	if (user->pid <= 0)
		return settings_of_command(arena, user->command, variable);
	read_file(procfs_path(arena, procfs_id((pid_t)user->pid), "environ"), &all);
	for (size_t at = 0; at < all.length; at += strlen(all.data + at) + 1)
		if (starts_with(all.data + at, prefix))
			value = arena_strdup(arena, all.data + at + strlen(prefix));
	vec_push(arena, &values, value);
	return values;
}

/* The path that its process has or had for a file that we reach through /proc. */
static const char *name_inside(struct arena *arena, const char *path, pid_t *id)
{
	char *rest = NULL;

	*id = starts_with(path, "/proc/") ? (pid_t)strtol(path + strlen("/proc/"), &rest, 10) : 0;
	if (!*id || !*rest)
		return path;
	if (starts_with(rest, "/root/"))
		return rest + strlen("/root");
	const char *name = procfs_link(arena, *id, rest + 1) ?: path;

	return ends_with(name, PROCFS_DELETED)
		       ? arena_strndup(arena, name, strlen(name) - strlen(PROCFS_DELETED))
		       : name;
}

/* What the linker would load at the start, or if there is a name, for a dlopen() of that. */
static void add_linked(struct found *found, const struct library_user *user, const char *program,
		       const char *name)
{
	struct arena *arena = found->arena;
	text_list paths = settings_of(arena, user, "LD_LIBRARY_PATH");
	text_list preloads = settings_of(arena, user, "LD_PRELOAD");
	struct linking linking = { .preload = text_list_join(arena, &preloads, ":") };

	if (*program) {
		linking.file = program;
		linking.name = name_inside(arena, program, &linking.root);
		linking.name = procfs_real_path(arena, linking.root, linking.name) ?: linking.name;
	}
	if (!linking.root && user->pid > 0)
		linking.root = procfs_id((pid_t)user->pid);
	vec_each(library_path, &paths) {
		linking.library_path = library_path;
		text_list linked = name ? linker_find(arena, &linking, name)
					: linker_libraries(arena, &linking);

		vec_each(path, &linked)
			add(found, procfs_reach(arena, linking.root, path) ?: path);
	}
}

text_list libraries_used(struct arena *arena, const struct library_user *user)
{
	pid_t id = user->pid > 0 ? procfs_id((pid_t)user->pid) : 0;
	struct found found = { .arena = arena };
	text_list programs = { 0 };

	if (id && runs(arena, id, user->program))
		add_mapped(&found, id);
	else if (*user->program)
		vec_push(arena, &programs, user->program);
	else
		programs_of_command(arena, user->command, &programs);
	vec_each(program, &programs)
		add_linked(&found, user, program, NULL);
	if (id || user->pid == LOCATE_ANY_PROCESS)
		add_running(&found, user->program, id);
	text_list_sort_unique(&found.paths);
	return found.paths;
}

text_list libraries_named(struct arena *arena, const struct library_user *user, const char *name)
{
	struct found found = { .arena = arena };

	add_linked(&found, user, user->program, name);
	return found.paths;
}

/* A process maps libz.so.1.2.13, but asked for the link libz.so.1 beside it. */
const char *library_own_name(struct arena *arena, const char *path)
{
	pid_t id;
	const char *name = name_inside(arena, path, &id);
	const char *soname = linker_soname(arena, path);

	if (!soname || strchr(soname, '/'))
		return name;
	const char *link =
		arena_printf(arena, "%.*s%s", (int)(basename(name) - name), name, soname);
	const char *target = procfs_reach(arena, id, link) ?: link;

	return same_file(sysroot_file(arena, target), sysroot_file(arena, path)) ||
			       (strstr(path, "/map_files/") && file_exists(target))
		       ? link
		       : name;
}
