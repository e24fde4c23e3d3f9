/* process("libc") stands for the file that the command loads, or for this machine's own.  A program
 * of another ABI loads another file of that name, so the user is told if one of those was used. */
#include "common/files/files.h"
#include "common/locate/linker.h"
#include "loader/services/table.h"

#include <sys/inotify.h>
#include <unistd.h>

struct namesake {
	const char *name, *path;
	int watch;
};

struct namesakes {
	int events;
	VEC(struct namesake) files;
};

static bool is_among(const text_list *paths, const char *path)
{
	vec_each(other, paths)
		if (same_file(other, path))
			return true;
	return false;
}

static void watch(struct session *session, struct namesakes *all, struct namesake file)
{
	if (all->events < 0)
		all->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (all->events >= 0)
		file.watch = inotify_add_watch(all->events, file.path, IN_OPEN | IN_ONESHOT);
	if (file.watch > 0)
		vec_push(&session->arena, &all->files, file);
	else
		session_warn(session, "cannot tell whether %s, another '%s', is used: %m",
			     file.path, file.name);
}

static bool watch_namesakes(struct session *session, void **state)
{
	text_list names = program_entries(&session->program, "library");
	text_list known = program_entries(&session->program, "file");
	struct namesakes *all = arena_new(&session->arena, struct namesakes);

	all->events = -1;
	text_list_sort_unique(&names);
	vec_each(name, &names) {
		text_list paths = linker_installed(&session->arena, name);

		vec_each(path, &paths) {
			if (!file_exists(path) || is_among(&known, path))
				continue;
			vec_push(&session->arena, &known, path);
			watch(session, all, (struct namesake){ .name = name, .path = path });
		}
	}
	*state = all;
	return true;
}

/* As with a loss, this is shown even when warnings are off. */
static void report(struct session *session, const struct namesake *file)
{
	const char *text = arena_printf(&session->arena,
					"%s was opened during the run, but is not the '%s' that "
					"was probed; to see its calls too, add process(\"%s\")",
					file->path, file->name, file->path);

	session_say(session, &(struct notice){ .text = text }, true);
}

/* The event of a watch on a file has no name after it. */
static void report_namesakes(struct session *session, void *state)
{
	const struct namesakes *all = state;
	struct inotify_event event;

	while (read(all->events, &event, sizeof(event)) == sizeof(event))
		vec_each(file, &all->files)
			if (file.watch == event.wd && (event.mask & IN_OPEN))
				report(session, &file);
}

static void close_namesakes(struct session *session, void *state)
{
	(void)session;
	close_indirect(&((struct namesakes *)state)->events);
}

const struct service namesakes_service = {
	.part = "user_files",
	.open = watch_namesakes,
	.finish = report_namesakes,
	.close = close_namesakes,
};
