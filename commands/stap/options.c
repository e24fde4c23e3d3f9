/* Reads words by the table in flags.c, and those of --remote and --vm. */
#include "commands/stap/options.h"

#include "commands/stap/input.h"
#include "translator/syntax/syntax.h"
#include "commands/stap/flags.h"
#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/files/own_files.h"
#include "jobs/service.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_RC_BYTES (1 << 20)

static bool take_word(struct arena *arena, void *target, const struct flag *flag, const char *value)
{
	struct options *o = target;
	const struct stap_flag *row = flag ? flag->data : NULL;

	if (row)
		return row->apply(o, row, value);
	vec_push(arena, &o->operands, value);
	return true;
}

static bool complain_of(const struct flag_parser *parser, const struct flag_mistake *mistake)
{
	if (mistake->kind != MISTAKE_UNKNOWN)
		return flags_complain(parser, mistake);
	if (isdigit((unsigned char)mistake->word[1]))
		return complain("unknown option %s; put -- before script arguments that start with "
				"a dash",
				mistake->word);
	text_list longer = flags_starting_with(parser, mistake->name);

	if (mistake->letter || !longer.count)
		return flags_complain(parser, mistake);
	return complain("%s is ambiguous: it could be %s", mistake->name,
			text_list_join(parser->arena, &longer, ", "));
}

/* A tool has all of stap's long flags, but few of its letters, and its help lists only these. */
static struct flag as_tools_flag(const struct options *o, const struct stap_flag *row)
{
	static const char filters[] = " pid cgroup container pod ";
	static const char listed[] = " command timeout output json timestamps metrics bpf help ";
	const char *word = arena_printf(o->job.arena, " %s ", row->name);
	bool is_filter = strstr(filters, word);
	struct flag flag = { row->letter, row->name, row->value,
			     is_filter || strstr(listed, word) ? row->help : NULL, row };

	flag.letter = (char)(row->letter == 'x'				     ? 'p'
			     : row->letter && strchr("cTohvrD", row->letter) ? row->letter
									     : 0);
	if (row->letter == 'x')
		flag.help = "only that process and its descendants";
	if (row->letter == 'h')
		flag.help = "show this";
	if (is_filter && !strstr(o->job.script_text, "@wanted") &&
	    (row->letter || !strstr(o->job.script_text, "cgroup_in_scope")))
		flag.name = NULL;
	vec_each(option, &o->job.settings.options)
		if (same_text(script_option_spelling(o->job.arena, option) + 2, row->name))
			flag.name = NULL;
	return flag;
}

static void describe_tools_flags(struct options *o)
{
	struct flag_parser *parser = &o->parser;

	*parser =
		(struct flag_parser){ .arena = o->job.arena,
				      .command = arena_printf(o->job.arena, "spile %s", o->tool) };
	script_options_add(parser, &o->job.settings.options, &o->operands);
	flags_add_group(parser, "As in every tool, with the other long options of stap:", take_word,
			o);
	for (const struct stap_flag *row = flags; row->apply; row++)
		if (row->name && as_tools_flag(o, row).name)
			flags_add(parser, as_tools_flag(o, row));
	remote_add_flags(parser, &o->job.remote);
	vm_add_flags(parser, &o->job.vm);
}

/* argv[0] is the tool's name. */
static bool read_tools_line(struct options *o, int argc, char **argv)
{
	struct job *job = &o->job;
	text_list line = { 0 };

	o->tool = argv[0];
	if (!input_read_example(o, o->tool))
		return false;
	job->settings.options =
		syntax_find_options(job->arena, job->script_text, job->script_length, NULL);
	describe_tools_flags(o);
	vec_push(job->arena, &line, o->tool);
	vec_each(word, &o->implied)
		vec_push(job->arena, &line, word);
	for (int i = 1; i <= argc; i++)
		vec_push(job->arena, &line, argv[i]);
	if (!flags_read(&o->parser, (int)line.count - 1, (char *const *)line.items))
		return false;
	if (o->action != ACTION_JOB)
		return true;
	return script_options_take(job->arena, &job->settings.options, &o->operands) &&
	       (!o->operands.count ||
		complain("%s takes no argument such as '%s'; see 'spile %s --help'", o->tool,
			 o->operands.items[0], o->tool));
}

static void describe_flags(struct options *o)
{
	struct flag_parser *parser = &o->parser;

	*parser = (struct flag_parser){ .arena = o->job.arena,
					.command = "stap",
					.complain = complain_of };
	flags_add_group(parser, "Options of stap, which 'man stap' explains:", take_word, o);
	for (const struct stap_flag *row = flags; row->apply; row++)
		flags_add(parser,
			  (struct flag){ row->letter, row->name, row->value, row->help, row });
	remote_add_flags(parser, &o->job.remote);
	vm_add_flags(parser, &o->job.vm);
}

/* Words parted by white space; a # starts a comment. */
static bool read_rc_file(struct options *o)
{
	struct arena *arena = o->job.arena;
	const char *folder = getenv("SYSTEMTAP_DIR");
	const char *home = own_home(arena);
	AUTO_BUFFER struct buffer text = { 0 };
	VEC(char *) words = { 0 };

	if (!(folder && *folder) && !home)
		return true;
	char *path = folder && *folder ? arena_printf(arena, "%s/rc", folder)
				       : arena_printf(arena, "%s/.systemtap/rc", home);

	if (!file_exists(path))
		return true;
	if (!read_text_input(path, MOST_RC_BYTES, &text))
		return complain("cannot read the options in %s: %s", path, input_fault());
	vec_push(arena, &words, path);
	for (char *rest = arena_strdup(arena, buffer_text(&text)); rest;) {
		char *line = strsep(&rest, "\n");

		for (char *word; (word = strsep(&line, " \t\r")) && *word != '#';)
			if (*word)
				vec_push(arena, &words, word);
	}
	vec_push(arena, &words, NULL);
	if (!flags_read(&o->parser, (int)words.count - 1, words.items)) {
		fprintf(stderr, "%s: note: that option is in %s\n", program_invocation_short_name,
			path);
		return false;
	}
	return !o->operands.count ||
	       complain("%s may hold only options, and '%s' is none", path, o->operands.items[0]);
}

static bool agree(const struct options *o)
{
	const struct job *job = &o->job;

	if (job->settings.command && job->settings.target_pid)
		return complain("-c and -x each name the target; give only one");
	if (job->remote.hosts.count &&
	    (job->vm.shell || o->action == ACTION_PREPARE || o->action == ACTION_DOCTOR))
		return complain("--doctor, --prepare and --vm-shell act on this machine, so they "
				"cannot go with --remote");
	if (job->settings.suppress_time_limits && !job->settings.guru)
		return complain(
			"--suppress-time-limits lets a script stall the kernel, so it needs -g");
	if (job->query != QUERY_NONE && o->script_text)
		return complain("-e cannot go with -l, -L or a --dump option; add script with -E");
	if (o->action == ACTION_PREPARE && job->disable_cache)
		return complain("--prepare fills the cache, so it cannot go with --disable-cache");
	if ((job->vm.wanted || job->remote.hosts.count) &&
	    (job->settings.is_monitored || job->settings.is_bulk))
		return complain("-b and --monitor work only on this machine, so they cannot go "
				"with --vm or --remote");
	if (job->is_rotated && !job->output)
		return complain("-S rotates the file of -o; name one");
	return true;
}

bool options_read(struct options *o, struct arena *arena, int argc, char **argv)
{
	*o = (struct options){ 0 };
	job_open(&o->job, arena);
	describe_flags(o);
	return read_rc_file(o) &&
	       (argc > 2 && same_text(argv[1], "--tool") ? read_tools_line(o, argc - 2, argv + 2)
							 : flags_read(&o->parser, argc, argv)) &&
	       agree(o) && service_settle(&o->job);
}
