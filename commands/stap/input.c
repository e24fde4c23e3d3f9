#include "commands/stap/input.h"

#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/files/own_files.h"
#include "translator/support/diag.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Ends the reading of an endless input.  Pass 1 has a lower limit of its own. */
#define MOST_MEGABYTES 48

static text_list example_paths(struct arena *arena)
{
	text_list all = { 0 };
	text_list paths = { 0 };

	list_files(arena, data_path(arena, "examples"), "", &all);
	vec_each(path, &all)
		if (ends_with(path, ".stp") || ends_with(path, ".c"))
			vec_push(arena, &paths, path);
	return paths;
}

static text_list example_names(struct arena *arena)
{
	text_list paths = example_paths(arena);
	text_list names = { 0 };

	vec_each(path, &paths)
		vec_push(arena, &names, basename(path));
	text_list_sort_unique(&names);
	return names;
}

/* The first line of the comment that an example opens with. */
static const char *summary_of(struct arena *arena, const char *path)
{
	AUTO_BUFFER struct buffer text = { 0 };

	read_file(path, &text);
	const char *line = buffer_text(&text);

	if (starts_with(line, "#!"))
		line += strcspn(line, "\n");
	line += strspn(line, "\n/*# ");
	return arena_strndup(arena, line, strcspn(line, "\n"));
}

void input_list_examples(struct arena *arena)
{
	text_list paths = example_paths(arena);

	vec_each(path, &paths)
		printf("%-20s %s\n", basename(path), summary_of(arena, path));
}

static const char *find_example(struct arena *arena, const char *name)
{
	text_list paths = example_paths(arena);
	text_list names = example_names(arena);
	const char *file = strchr(name, '.') ? name : arena_printf(arena, "%s.stp", name);

	vec_each(path, &paths)
		if (ends_with(path, arena_printf(arena, "/%s", file)))
			return path;
	const char *hint = did_you_mean(arena, file, &names);

	complain("there is no example '%s'%s", name,
		 *hint ? hint : "; 'stap --example' lists them");
	return NULL;
}

static bool read_script(struct job *job, int fd)
{
	AUTO_BUFFER struct buffer text = { 0 };

	note_input(fd == STDIN_FILENO ? "/dev/stdin" : job->script_name);
	if (!read_within(fd, (size_t)MOST_MEGABYTES << 20, &text))
		return errno == EFBIG ? complain("%s is too large for a script: it has over %d MB",
						 job->script_name, MOST_MEGABYTES)
				      : complain("cannot read %s: %m", job->script_name);
	job->script_text = arena_copy(job->arena, buffer_text(&text), text.length + 1);
	job->script_length = text.length;
	return true;
}

static bool read_named(struct job *job, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	job->script_name = path;
	job->hand_written = ends_with(path, ".c");
	if (fd < 0 && starts_with(path, "probe "))
		return complain("there is no file '%s'; put -e before the text of a script", path);
	if (fd < 0)
		return complain("cannot open the script %s: %m", path);
	if (ends_with(path, ".ko"))
		return complain("%s is a module that is already built; run it with staprun", path);
	if (ends_with(path, ".bo"))
		return complain("%s is a BPF object that is already built; run it with staprun",
				path);
	if (job->hand_written && job->last_pass < PASS_TRANSLATE)
		return complain("%s is C, which has no pass %d", path, job->last_pass);
	if (job->hand_written && job->extra_scripts.count)
		return complain("%s is C, so -E cannot add script to it", path);
	if (job->hand_written && job->settings.cgroup)
		return complain("%s is C, whose probes --cgroup cannot limit", path);
	if (job->hand_written && job->settings.arguments.count)
		return complain("%s is C, and takes no arguments such as '%s'", path,
				job->settings.arguments.items[0]);
	return read_script(job, fd);
}

static void set_text(struct job *job, const char *text)
{
	job->script_text = text;
	job->script_length = strlen(text);
}

bool input_read(struct options *o)
{
	struct job *job = &o->job;
	text_list *arguments = &job->settings.arguments;

	*arguments = o->operands;
	if (o->point)
		set_text(job, arena_printf(job->arena, "probe %s {}", o->point));
	else if (o->script_text)
		set_text(job, o->script_text);
	if (job->script_text || job->query != QUERY_NONE)
		return true;
	if (!arguments->count)
		return complain("no script was given; name a file, or use -e 'SCRIPT', or - for "
				"standard input; see 'stap --help'");

	const char *path = arguments->items[0];

	*arguments =
		(text_list){ arguments->items + 1, arguments->count - 1, arguments->count - 1 };
	if (same_text(path, "-"))
		return read_script(job, STDIN_FILENO);
	if (o->example)
		path = find_example(job->arena, path);
	return path && read_named(job, path);
}
