#include "commands/stap/input.h"

#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/files/examples.h"
#include "commands/stap/bpftrace.h"
#include "translator/syntax/syntax.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Ends the reading of an endless input.  Pass 1 has a lower limit of its own. */
#define MOST_MEGABYTES 48

void input_list_examples(struct arena *arena)
{
	example_list all = examples_all(arena);

	vec_each(example, &all)
		printf("%-20s %s\n", basename(example.path), example.header.question);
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

bool input_read_example(struct options *o, const char *name)
{
	const char *hint;
	const struct example *example = example_named(o->job.arena, name, &o->implied, &hint);

	if (!example)
		return complain("there is no example '%s'%s", name,
				*hint ? hint : "; 'stap --example' lists them");
	o->defaults = example->header.defaults;
	return read_named(&o->job, example->path);
}

static bool find_script(struct options *o)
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
	return o->example ? input_read_example(o, path) : read_named(job, path);
}

/* -G gives an option too, as it would set a global of that name. */
static bool take_assignments(struct job *job)
{
	text_list all = job->settings.assignments;

	job->settings.assignments = (text_list){ 0 };
	vec_each(assignment, &all) {
		size_t length = strcspn(assignment, "=");
		struct script_option *option = script_option_named(
			&job->settings.options, arena_strndup(job->arena, assignment, length));

		if (!option)
			vec_push(job->arena, &job->settings.assignments, assignment);
		else if (!script_option_give(job->arena, option, assignment + length + 1))
			return false;
	}
	return true;
}

static bool read_own_options(struct options *o)
{
	struct job *job = &o->job;
	struct settings *settings = &job->settings;
	bool has_faults = false;

	settings->options =
		syntax_find_options(job->arena, job->script_text, job->script_length, &has_faults);
	if (!settings->options.count || has_faults)
		return true;
	vec_each(word, &settings->arguments)
		vec_push(job->arena, &o->implied, word);
	settings->arguments = o->implied;
	return take_assignments(job) &&
	       script_options_read(job->arena,
				   arena_printf(job->arena, "stap %s --",
						o->script_text ? "-e SCRIPT" : job->script_name),
				   script_header(job->arena, job->script_text).about,
				   &settings->options, &settings->arguments);
}

static void apply_defaults(struct options *o)
{
	struct job *job = &o->job;

	vec_each(word, &o->defaults) {
		bool is_given = false;

		vec_each(define, &job->settings.defines)
			is_given |= !strncmp(define, word + 2, strcspn(word + 2, "=") + 1);
		if (starts_with(word, "-D") && !is_given)
			vec_push(job->arena, &job->settings.defines, word + 2);
		if (starts_with(word, "-T") && !job->settings.command &&
		    !text_list_has(&job->loader_flags, "-T")) {
			vec_push(job->arena, &job->loader_flags, "-T");
			vec_push(job->arena, &job->loader_flags, word + 2);
		}
	}
}

bool input_read(struct options *o)
{
	struct job *job = &o->job;

	if (!o->tool && (!find_script(o) || !refuse_bpftrace(o) ||
			 (job->script_text && !job->hand_written && !read_own_options(o))))
		return false;
	apply_defaults(o);
	job->settings.runs_now = job->last_pass == PASS_RUN && !job->module_name;
	job->settings.shows_histograms = job->last_pass == PASS_RUN && isatty(STDOUT_FILENO) &&
					 !job->output && !job->metrics &&
					 !text_list_has(&job->loader_flags, "--json");
	return true;
}
