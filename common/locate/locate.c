#include "common/locate/locate.h"

#include "common/files/files.h"
#include "common/files/sysroot.h"
#include "common/elf/identity.h"
#include "common/locate/libraries.h"
#include "common/system/command_text.h"
#include "common/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM_FOLDERS "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

#define LIBRARY_FOLDERS "/usr/lib/*-linux-gnu:/usr/lib64:/usr/local/lib:/usr/lib:/usr/libexec"

static const struct locator *elsewhere;

static const char *in_procfs(struct arena *arena, int64_t pid, const char *name)
{
	return procfs_path(arena, procfs_id((pid_t)pid), name);
}

static const char *inside(struct arena *arena, int64_t pid, const char *path)
{
	return procfs_reach(arena, procfs_id((pid_t)pid), path);
}

static const char *as_seen_by(struct arena *arena, int64_t pid, const char *path)
{
	return inside(arena, pid, path) ?: path;
}

static const char *program_of(struct arena *arena, int64_t pid)
{
	const char *link = in_procfs(arena, pid, "exe");
	const char *path = pid > 0 && procfs_id((pid_t)pid)
				   ? procfs_link(arena, procfs_id((pid_t)pid), "exe")
				   : NULL;

	/* The file may have been replaced or removed since the process started. */
	return !path || same_file(path, link) ? path : link;
}

/* Each folder of $PATH is also looked for in the sysroot. */
static const char *program_in_path(struct arena *arena, const char *name)
{
	char *rest = sysroot() && !strchr(name, '/')
			     ? arena_printf(arena, "%s:" PROGRAM_FOLDERS, getenv("PATH") ?: "")
			     : NULL;

	while (rest) {
		const char *path = arena_printf(arena, "%s/%s", strsep(&rest, ":"), name);

		if (find_program(arena, sysroot_file(arena, path)))
			return path;
	}
	return find_program(arena, sysroot_file(arena, name)) && strchr(name, '/')
		       ? name
		       : find_program(arena, name);
}

/* A script is probed in its interpreter. */
static const char *interpreter_of(struct arena *arena, const char *path)
{
	AUTO_CLOSE int fd = open(sysroot_file(arena, path), O_RDONLY | O_CLOEXEC);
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
	word = word ? program_in_path(arena, arena_strdup(arena, word)) : NULL;
	return word ? word : path;
}

/* A container may have a program that this machine lacks, or keeps elsewhere. */
static const char *find_inside(struct arena *arena, int64_t pid, const char *name)
{
	char *rest = arena_strdup(arena, PROGRAM_FOLDERS);

	while (pid && rest) {
		const char *path =
			inside(arena, pid, arena_printf(arena, "%s/%s", strsep(&rest, ":"), name));

		if (path && !is_folder(path))
			return path;
	}
	return NULL;
}

static void add_named(struct arena *arena, int64_t pid, const char *name, text_list *paths)
{
	const char *ours = program_in_path(arena, name);
	const char *theirs = ours ? inside(arena, pid, ours) : NULL;
	const char *program = theirs ?: find_inside(arena, pid, name) ?: ours;

	if (!program)
		*paths = libraries_named(arena, &(struct library_user){ "", "", pid }, name);
	if (!paths->count)
		vec_push(arena, paths, program ?: name);
}

static bool add_matches(struct arena *arena, const char *root, const char *pattern, int64_t pid,
			text_list *paths)
{
	glob_t matches;

	if (glob(arena_printf(arena, "%s%s", root, pattern), GLOB_BRACE, NULL, &matches))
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
	bool is_glob = strpbrk(name, "*?[{\\");
	const char *root = pid ? in_procfs(arena, pid, "root") : sysroot();

	if (!strchr(name, '/') && !is_glob)
		add_named(arena, pid, name, paths);
	else if (!is_glob || file_exists(sysroot_file(arena, name)))
		vec_push(arena, paths, as_seen_by(arena, pid, name));
	else if (!root || name[0] != '/' || !add_matches(arena, root, name, pid, paths))
		add_matches(arena, "", name, 0, paths);
}

static const char *stamp_of(struct arena *arena, const char *path)
{
	AUTO_CLOSE int fd = open(sysroot_file(arena, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	const char *identity = S_ISREG(status.st_mode) ? file_identity(arena, fd) : NULL;

	errno = ENOEXEC;
	return identity ? arena_printf(arena, "%s-%jd", identity, (intmax_t)status.st_size) : NULL;
}

static text_list find_libraries(struct arena *arena, enum locate_question question,
				const char *subject, int64_t pid)
{
	char *rest = arena_strdup(arena, subject);
	const char *name = question == LOCATE_LIBRARY ? strsep(&rest, "\n") : NULL;
	struct library_user user = { .program = strsep(&rest, "\n") ?: "", .pid = pid };

	user.command = rest ?: "";
	return name ? libraries_named(arena, &user, name) : libraries_used(arena, &user);
}

static text_list mappings_of(struct arena *arena, int64_t pid)
{
	AUTO_BUFFER struct buffer maps = { 0 };
	text_list found = { 0 };

	if (!procfs_id((pid_t)pid) || !read_file(in_procfs(arena, pid, "maps"), &maps))
		return found;
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		const char *path = strchr(line, '/'), *range = strsep(&line, " ");
		const char *offset = strsep(&line, " ") ? strsep(&line, " ") : NULL;

		if (!path || !offset)
			continue;
		if (ends_with(path, PROCFS_DELETED))
			path = in_procfs(arena, pid, arena_printf(arena, "map_files/%s", range));
		else
			path = as_seen_by(arena, pid, path);
		vec_push(arena, &found,
			 arena_printf(arena, "%.*s %s %s %s", (int)strcspn(range, "-"), range,
				      strchr(range, '-') + 1, offset, path));
	}
	errno = ENOENT;
	return found;
}

static bool has_build_id(struct arena *arena, const char *path, const char *id)
{
	AUTO_CLOSE int fd = open(sysroot_file(arena, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return !strcasecmp(file_build_id(arena, fd) ?: "", id);
}

static void keep_builds(struct arena *arena, const text_list *paths, const char *id,
			text_list *found)
{
	vec_each(path, paths) {
		bool is_new = has_build_id(arena, path, id);

		vec_each(other, found)
			is_new = is_new && !same_file(other, path);
		if (is_new)
			vec_push(arena, found, path);
	}
}

/* Among what processes have mapped, and failing that where programs and libraries are kept. */
static text_list find_build(struct arena *arena, const char *id, int64_t pid)
{
	text_list paths = { 0 };
	text_list found = { 0 };
	char *rest = arena_printf(arena, "%s:" PROGRAM_FOLDERS ":" LIBRARY_FOLDERS,
				  getenv("PATH") ?: "");
	text_list processes = { 0 };

	add_matches(arena, "", pid ? in_procfs(arena, pid, "exe") : "/proc/[0-9]*/exe", 0,
		    &processes);
	vec_each(link, &processes) {
		text_list mappings =
			mappings_of(arena, pid ?: strtol(link + strlen("/proc/"), NULL, 10));

		vec_each(mapping, &mappings)
			vec_push(arena, &paths, strchr(mapping, '/'));
	}
	text_list_sort_unique(&paths);
	keep_builds(arena, &paths, id, &found);
	while (!found.count && rest) {
		paths.count = 0;
		add_paths(arena, arena_printf(arena, "%s/*", strsep(&rest, ":")), pid, &paths);
		keep_builds(arena, &paths, id, &found);
	}
	errno = ENOENT;
	return found;
}

text_list locate_here(struct arena *arena, enum locate_question question, const char *subject,
		      int64_t pid)
{
	text_list found = { 0 };
	const char *only = NULL;

	errno = EOPNOTSUPP; /* for the question of a later version */
	switch (question) {
	case LOCATE_PROCESS:
		only = program_of(arena, pid);
		break;
	case LOCATE_COMMAND:
		only = program_of_command(arena, subject);
		break;
	case LOCATE_FILES:
	case LOCATE_PROGRAMS:
		add_paths(arena, subject, pid, &found);
		for (uint32_t i = 0; question == LOCATE_PROGRAMS && i < found.count; i++)
			found.items[i] = interpreter_of(arena, found.items[i]);
		break;
	case LOCATE_IN_PATH:
		only = program_in_path(arena, subject);
		break;
	case LOCATE_LIBRARY:
	case LOCATE_LIBRARIES:
		return find_libraries(arena, question, subject, pid);
	case LOCATE_MAPPINGS:
		return mappings_of(arena, pid);
	case LOCATE_BUILD_ID:
		return find_build(arena, subject, pid);
	case LOCATE_OWN_NAME:
		only = library_own_name(arena, subject);
		break;
	case LOCATE_REAL:
		only = procfs_real_path(arena, 0, subject);
		break;
	case LOCATE_STAMP:
		only = stamp_of(arena, subject);
		break;
	}
	if (only)
		vec_push(arena, &found, only);
	return found;
}

text_list locate_all(struct arena *arena, enum locate_question question, const char *subject,
		     int64_t pid)
{
	return (elsewhere ? elsewhere->locate : locate_here)(arena, question, subject, pid);
}

const char *locate_one(struct arena *arena, enum locate_question question, const char *subject,
		       int64_t pid)
{
	text_list found = locate_all(arena, question, subject, pid);

	return found.count ? found.items[0] : NULL;
}

const char *locate_copy(struct arena *arena, const char *path)
{
	return elsewhere ? elsewhere->copy(arena, path) : sysroot_file(arena, path);
}

void locate_elsewhere(const struct locator *locator)
{
	elsewhere = locator;
}
