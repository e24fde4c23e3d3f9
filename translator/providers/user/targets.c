/* Finds the files that process() and library() name. */
#include "common/files.h"
#include "common/process.h"
#include "common/procfs.h"
#include "translator/providers/user/user.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

#define DYNAMIC_LINKER "/lib64/ld-linux-x86-64.so.2"
#define DELETED " (deleted)"
#define PROGRAM_FOLDERS "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define LIBRARY_FOLDERS "/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:/lib64:/lib"

static bool same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static const char *in_procfs(struct arena *arena, int64_t pid, const char *name)
{
	return arena_printf(arena, "/proc/%d/%s", procfs_id((pid_t)pid), name);
}

static const char *link_text(struct arena *arena, const char *link)
{
	char text[PATH_MAX] = "";

	return readlink(link, text, sizeof(text) - 1) < 0 ? NULL : arena_strdup(arena, text);
}

/* The path by which we reach what a process, perhaps in a container, knows as `path`; or NULL. */
static const char *inside(struct arena *arena, int64_t pid, const char *path)
{
	if (!pid || path[0] != '/')
		return NULL;
	const char *program = in_procfs(arena, pid, "exe");

	if (same_text(link_text(arena, program), arena_printf(arena, "%s" DELETED, path)))
		return program;
	const char *found = procfs_file(arena, procfs_id((pid_t)pid), path);

	return found && same_file(found, path) ? path : found;
}

static const char *as_seen_by(struct arena *arena, int64_t pid, const char *path)
{
	return inside(arena, pid, path) ?: path;
}

static const char *program_of(struct resolution *r, int64_t pid)
{
	const char *link = in_procfs(r->unit->arena, pid, "exe");
	const char *path = link_text(r->unit->arena, link);

	if (!path) {
		resolution_fail(r, "cannot find the program of process %" PRId64 ": %m", pid);
		return NULL;
	}
	/* The file may have been replaced or removed since the process started. */
	return same_file(path, link) ? path : link;
}

static const char *program_of_command(struct resolution *r, const char *command)
{
	const char *name = NULL;
	wordexp_t words;

	if (!wordexp(command, &words, WRDE_NOCMD)) {
		for (size_t i = 0; !name && i < words.we_wordc; i++)
			if (!strchr(words.we_wordv[i], '='))
				name = arena_strdup(r->unit->arena, words.we_wordv[i]);
		wordfree(&words);
	}
	if (!name)
		resolution_fail(r, "the command of -c has shell syntax, so it is not clear which "
				   "program is meant; name it, as in process(\"PATH\")");
	return name;
}

const char *find_library(struct arena *arena, const char *name)
{
	const char *own = getenv("LD_LIBRARY_PATH");

	for (char *rest = arena_printf(arena, "%s:" LIBRARY_FOLDERS, own ? own : ""); rest;) {
		const char *folder = strsep(&rest, ":");
		const char *path = arena_printf(arena, "%s/%s", folder, name);

		if (*folder && file_exists(path) && !is_folder(path))
			return path;
	}
	return NULL;
}

/* A script is probed in its interpreter. */
static const char *interpreter_of(struct arena *arena, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char head[256] = "";
	char *rest;

	if (fd < 0 || read(fd, head, sizeof(head) - 1) < 2 || !starts_with(head, "#!"))
		return path;
	head[strcspn(head, "\r\n")] = '\0';
	const char *word = strtok_r(head + 2, " \t", &rest);

	if (word && ends_with(word, "/env"))
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && word[0] == '-');
	word = word ? find_program(arena, arena_strdup(arena, word)) : NULL;
	return word ? word : path;
}

/* A container may have a program that this machine lacks, or keeps elsewhere. */
static const char *find_inside(struct arena *arena, int64_t pid, const char *name)
{
	char *rest = arena_strdup(arena, PROGRAM_FOLDERS ":" LIBRARY_FOLDERS);

	while (pid && rest) {
		const char *path =
			inside(arena, pid, arena_printf(arena, "%s/%s", strsep(&rest, ":"), name));

		if (path && !is_folder(path))
			return path;
	}
	return NULL;
}

static const char *find_file(struct arena *arena, int64_t pid, const char *name)
{
	const char *ours = find_program(arena, name) ?: find_library(arena, name);
	const char *theirs = ours ? inside(arena, pid, ours) : NULL;

	return theirs ?: find_inside(arena, pid, name) ?: ours ?: name;
}

static bool add_matches(struct arena *arena, const char *root, const char *pattern, int64_t pid,
			text_list *paths)
{
	glob_t matches;

	if (glob(arena_printf(arena, "%s%s", root, pattern), 0, NULL, &matches))
		return false;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		vec_push(arena, paths,
			 as_seen_by(arena, pid,
				    arena_strdup(arena, matches.gl_pathv[i] + strlen(root))));
	globfree(&matches);
	return true;
}

static void add_paths(struct arena *arena, const char *name, int64_t pid, text_list *paths)
{
	if (!strchr(name, '/') && !is_glob(name))
		vec_push(arena, paths, find_file(arena, pid, name));
	else if (!is_glob(name) || file_exists(name))
		vec_push(arena, paths, as_seen_by(arena, pid, name));
	else if (!pid || name[0] != '/' ||
		 !add_matches(arena, in_procfs(arena, pid, "root"), name, pid, paths))
		add_matches(arena, "", name, 0, paths);
}

static void add_target(struct resolution *r, const char *path, struct user_target target,
		       target_list *targets)
{
	const char *why = NULL;

	target.object = dbg_user_object(dbg_of(r->unit), path, &why);
	if (!target.object) {
		resolution_fail(r, "%s", why);
		return;
	}
	vec_each(known, targets)
		if (known.object == target.object && known.program == target.program)
			return;
	vec_push(r->unit->arena, targets, target);
}

target_list point_programs(struct resolution *r)
{
	const struct settings *settings = r->unit->settings;
	const struct expr *given = point_find(r->point, "process")->argument;
	const char *name = point_string(r->point, "process", NULL);
	int64_t pid = point_number(r->point, "process", 0);
	target_list targets = { 0 };
	text_list paths = { 0 };

	if (given && !name && (pid <= 0 || pid > INT32_MAX))
		resolution_fail(r, "%" PRId64 " is not a process id", pid);
	else if (pid || (!name && settings->target_pid))
		name = program_of(r, pid ? pid : settings->target_pid);
	else if (!name && settings->command)
		name = program_of_command(r, settings->command);
	else if (!name)
		resolution_fail(r,
				"it names no program; write process(\"PATH\"), or give -c or -x");
	if (!name)
		return targets;
	resolution_fail(r, "no file matches '%s'", name);
	add_paths(r->unit->arena, name, starts_with(name, "/proc/") ? 0 : settings->target_pid,
		  &paths);
	vec_each(path, &paths)
		add_target(r, interpreter_of(r->unit->arena, path),
			   (struct user_target){ .pid = pid }, &targets);
	return targets;
}

/* Reaches a library that has been replaced since it was mapped, given its line in "maps". */
static const char *mapped_file(struct arena *arena, int64_t pid, char *line)
{
	unsigned long long start = strtoull(line, &line, 16);

	return in_procfs(arena, pid,
			 arena_printf(arena, "map_files/%llx-%llx", start,
				      strtoull(line + (*line == '-'), NULL, 16)));
}

/* The path that the process knows it by. */
static const char *library_name(struct arena *arena, const char *path)
{
	const char *name = strstr(path, "/map_files/") ? link_text(arena, path) : NULL;

	if (name && ends_with(name, DELETED))
		return arena_strndup(arena, name, strlen(name) - strlen(DELETED));
	name = starts_with(path, "/proc/") ? strstr(path, "/root/") : NULL;
	return name ? name + strlen("/root") : path;
}

/* Each line of either list has a path, from its first slash. */
text_list libraries_of(struct resolution *r, const struct user_target *program)
{
	struct arena *arena = r->unit->arena;
	int64_t pid = program->pid ? program->pid : r->unit->settings->target_pid;
	AUTO_BUFFER struct buffer text = { 0 };
	struct command list = { 0 };
	text_list paths = { 0 };

	if (!pid || !same_file(in_procfs(arena, pid, "exe"), program->object->path) ||
	    !read_file(in_procfs(arena, pid, "maps"), &text)) {
		/* Unlike ldd, this runs nothing that the program names. */
		command_add(arena, &list, DYNAMIC_LINKER, "--list", program->object->path, NULL);
		if (command_run(&list, &text) != 0)
			buffer_clear(&text);
		pid = 0;
	}
	for (char *rest = text.data; rest;) {
		char *line = strsep(&rest, "\n");
		char *path = strstr(line, " => ") ? strstr(line, " => ") + 4 : strchr(line, '/');

		if (!path || !strstr(path, ".so"))
			continue;
		if (strstr(path, " (0x"))
			*strstr(path, " (0x") = '\0';
		if (!pid || !ends_with(path, DELETED))
			vec_push(arena, &paths, as_seen_by(arena, pid, arena_strdup(arena, path)));
		else if (strstr(line, " r-xp "))
			vec_push(arena, &paths, mapped_file(arena, pid, line));
	}
	text_list_sort_unique(&paths);
	return paths;
}

static bool library_matches(struct arena *arena, const char *glob, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	const char *tail = glob[0] == '/' ? glob : arena_printf(arena, "*/%s", glob);

	return !fnmatch(tail, path, 0) || (real && !fnmatch(tail, real, 0)) ||
	       !fnmatch(arena_printf(arena, "%s.so*", tail), path, 0);
}

target_list target_libraries(struct resolution *r, const struct user_target *program,
			     const char *glob)
{
	struct arena *arena = r->unit->arena;
	struct user_target target = { .program = program->object, .pid = program->pid };
	text_list known = libraries_of(r, program);
	text_list paths = { 0 }, names = { 0 };
	target_list targets = { 0 };

	vec_each(path, &known) {
		const char *name = library_name(arena, path);

		vec_push(arena, &names, basename(name));
		if (library_matches(arena, glob, name))
			vec_push(arena, &paths, path);
	}
	/* One that the program has no need of may yet come by dlopen(). */
	if (!paths.count && strchr(glob, '/'))
		add_paths(arena, glob, program->pid ?: r->unit->settings->target_pid, &paths);
	else if (!paths.count && find_library(arena, glob))
		vec_push(arena, &paths, find_library(arena, glob));
	if (!paths.count)
		resolution_fail(r, "%s uses no library '%s'%s", program->object->path, glob,
				*did_you_mean(arena, glob, &names)
					? did_you_mean(arena, glob, &names)
					: "; for one that it loads with dlopen(), give the path");
	vec_each(path, &paths)
		add_target(r, path, target, &targets);
	return targets;
}

target_list point_targets(struct resolution *r)
{
	const char *library = point_string(r->point, "library", NULL);
	target_list programs =
		kernel_has(r, "CONFIG_UPROBES") ? point_programs(r) : (target_list){ 0 };
	target_list targets = { 0 };

	if (!library)
		return programs;
	vec_each(program, &programs) {
		target_list libraries = target_libraries(r, &program, library);

		vec_each(target, &libraries)
			vec_push(r->unit->arena, &targets, target);
	}
	return targets;
}
