#include "common/locate.h"

#include "common/files.h"
#include "common/identity.h"
#include "common/process.h"
#include "common/procfs.h"

#include <errno.h>
#include <fcntl.h>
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

static const struct locator *elsewhere;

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

static const char *program_of(struct arena *arena, int64_t pid)
{
	const char *link = in_procfs(arena, pid, "exe");
	const char *path = link_text(arena, link);

	/* The file may have been replaced or removed since the process started. */
	return !path || same_file(path, link) ? path : link;
}

static const char *program_of_command(struct arena *arena, const char *command)
{
	const char *name = NULL;
	wordexp_t words;

	if (wordexp(command, &words, WRDE_NOCMD))
		return NULL;
	for (size_t i = 0; !name && i < words.we_wordc; i++)
		if (!strchr(words.we_wordv[i], '='))
			name = arena_strdup(arena, words.we_wordv[i]);
	wordfree(&words);
	return name;
}

static const char *find_library(struct arena *arena, const char *name)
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
	bool is_glob = strpbrk(name, "*?[\\");

	if (!strchr(name, '/') && !is_glob)
		vec_push(arena, paths, find_file(arena, pid, name));
	else if (!is_glob || file_exists(name))
		vec_push(arena, paths, as_seen_by(arena, pid, name));
	else if (!pid || name[0] != '/' ||
		 !add_matches(arena, in_procfs(arena, pid, "root"), name, pid, paths))
		add_matches(arena, "", name, 0, paths);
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
static text_list libraries_of(struct arena *arena, const char *program, int64_t pid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct command list = { 0 };
	text_list paths = { 0 };

	if (!pid || !same_file(in_procfs(arena, pid, "exe"), program) ||
	    !read_file(in_procfs(arena, pid, "maps"), &text)) {
		/* Unlike ldd, this runs nothing that the program names. */
		command_add(arena, &list, DYNAMIC_LINKER, "--list", program, NULL);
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

static const char *real_path(struct arena *arena, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? arena_strdup(arena, real) : NULL;
}

static const char *stamp_of(struct arena *arena, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	const char *identity = S_ISREG(status.st_mode) ? file_identity(arena, fd) : NULL;

	errno = ENOEXEC;
	return identity ? arena_printf(arena, "%s-%jd", identity, (intmax_t)status.st_size) : NULL;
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
		only = find_program(arena, subject);
		break;
	case LOCATE_LIBRARY:
		only = find_library(arena, subject);
		break;
	case LOCATE_LIBRARIES:
		return libraries_of(arena, subject, pid);
	case LOCATE_OWN_NAME:
		only = library_name(arena, subject);
		break;
	case LOCATE_REAL:
		only = real_path(arena, subject);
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
	return elsewhere ? elsewhere->copy(arena, path) : path;
}

void locate_elsewhere(const struct locator *locator)
{
	elsewhere = locator;
}
