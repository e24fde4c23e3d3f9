/* Reads words by the table in flags.c and that of the guest. */
#include "translator/driver/options.h"

#include "common/files.h"
#include "common/inputs.h"
#include "common/places.h"
#include "translator/driver/flags.h"
#include "translator/driver/service.h"
#include "translator/support/diag.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long() returns: an operand, a letter, or one of these plus an index in a table. */
#define OPERAND 1
#define FIRST_FLAG 0x100
#define FIRST_VM_FLAG 0x200
#define FIRST_REMOTE_FLAG 0x300

#define MOST_RC_BYTES (1 << 20)

struct grammar {
	struct buffer letters;
	VEC(struct option) names;
};

static void describe_flags(struct arena *arena, struct grammar *g)
{
	/* Operands come in their place, and getopt prints nothing. */
	buffer_add_text(&g->letters, "-:");
	for (int i = 0; flags[i].apply; i++) {
		const struct flag *flag = &flags[i];
		struct option name = { flag->name, flag->argument, NULL, FIRST_FLAG + i };

		if (flag->letter)
			buffer_printf(&g->letters, "%c%s", flag->letter,
				      flag->argument == required_argument ? ":" : "");
		if (flag->name)
			vec_push(arena, &g->names, name);
	}
	for (int i = 0; vm_flags[i].name; i++) {
		struct option name = { vm_flags[i].name,
				       vm_flags[i].argument ? required_argument : no_argument, NULL,
				       FIRST_VM_FLAG + i };

		vec_push(arena, &g->names, name);
	}
	for (int i = 0; remote_flags[i].name; i++) {
		struct option name = { remote_flags[i].name,
				       remote_flags[i].argument[0] == '[' ? optional_argument
									  : required_argument,
				       NULL, FIRST_REMOTE_FLAG + i };

		vec_push(arena, &g->names, name);
	}
	vec_push(arena, &g->names, (struct option){ 0 });
}

static const struct flag *flag_of(int code)
{
	const struct flag *flag = flags;

	if (code >= FIRST_FLAG)
		return &flags[code - FIRST_FLAG];
	while (flag->letter != code)
		flag++;
	return flag;
}

static bool complain_of_word(struct arena *arena, const struct grammar *g, int code,
			     const char *word)
{
	const char *name = arena_strndup(arena, word, strcspn(word, "="));
	bool is_long = starts_with(word, "--");
	text_list known = { 0 };
	text_list longer = { 0 };

	if (!is_long)
		name = isgraph(optopt & 0xff) ? arena_printf(arena, "-%c", optopt) : word;
	if (code == ':')
		return complain("%s needs a value; see 'stap --help'", name);
	if (!is_long && isdigit((unsigned char)word[1]))
		return complain("unknown option %s; put -- before script arguments that start with "
				"a dash",
				word);
	if (is_long && optopt)
		return complain("%s takes no value", name);
	vec_each(option, &g->names) {
		if (!is_long || !option.name)
			break;
		const char *spelling = arena_printf(arena, "--%s", option.name);

		vec_push(arena, &known, spelling);
		if (starts_with(spelling, name))
			vec_push(arena, &longer, spelling);
	}
	if (longer.count)
		return complain("%s is ambiguous: it could be %s", name,
				text_list_join(arena, &longer, ", "));
	const char *hint = did_you_mean(arena, name, &known);

	return complain("unknown option %s%s", name, *hint ? hint : "; see 'stap --help'");
}

static bool read_words(struct options *o, const struct grammar *g, int argc, char *const *argv)
{
	struct arena *arena = o->job.arena;

	for (optind = 0;;) {
		const char *word = argv[optind ? optind : 1];
		int code = getopt_long(argc, argv, g->letters.data, g->names.items, NULL);

		if (code == -1)
			break;
		if (code == '?' || code == ':')
			return complain_of_word(arena, g, code, word);
		if (code == OPERAND) {
			vec_push(arena, &o->operands, optarg);
		} else if (code >= FIRST_REMOTE_FLAG) {
			if (!remote_set_option(arena, &o->job.remote,
					       remote_flags[code - FIRST_REMOTE_FLAG].name, optarg))
				return false;
		} else if (code >= FIRST_VM_FLAG) {
			if (!vm_set_option(arena, &o->job.vm, vm_flags[code - FIRST_VM_FLAG].name,
					   optarg))
				return false;
		} else if (!flag_of(code)->apply(o, flag_of(code), optarg)) {
			return false;
		}
	}
	while (optind < argc)
		vec_push(arena, &o->operands, argv[optind++]);
	return true;
}

/* Words parted by white space; a # starts a comment. */
static bool read_rc_file(struct options *o, const struct grammar *g)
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
	if (!read_words(o, g, (int)words.count - 1, words.items)) {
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
	if (job->is_rotated && !job->output)
		return complain("-S rotates the file of -o; name one");
	return true;
}

bool options_read(struct options *o, struct arena *arena, int argc, char **argv)
{
	struct grammar g = { 0 };

	*o = (struct options){ 0 };
	job_open(&o->job, arena);
	describe_flags(arena, &g);

	bool good = read_rc_file(o, &g) && read_words(o, &g, argc, argv) && agree(o) &&
		    service_settle(&o->job);

	buffer_free(&g.letters);
	return good;
}
