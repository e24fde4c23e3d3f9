/* The flags that the tools share, and the reading of a tool's command line. */
#include "common/inputs.h"
#include "common/usage.h"
#include "config.h"
#include "tools/common/tool.h"
#include "translator/driver/signing.h"
#include "translator/support/diag.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long() returns: 1 for an operand, a letter, or one of these plus an index. */
#define FIRST_FLAG 0x100
#define FIRST_VM_FLAG 0x200
#define FIRST_REMOTE_FLAG 0x300

typedef VEC(const struct tool_flag *) flag_list;

static flag_list all_flags(const struct tool *tool);

bool tool_parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMG";
	char *unit;
	unsigned long long number = strtoull(text, &unit, 10);
	const char *found = strchr(units, *unit ? toupper((unsigned char)*unit) : 'M');

	if (!isdigit((unsigned char)*text) || !number || number >> 32 || !found ||
	    (*unit && unit[1]))
		return false;
	*bytes = number << 10 * (found - units + 1);
	return true;
}

static bool set_command(struct tool *tool, const char *value)
{
	tool->run.command = tool->job.settings.command = value;
	return *value || complain("-c needs a command");
}

static bool set_target(struct tool *tool, const char *value)
{
	int64_t *pid = &tool->job.settings.target_pid;

	if (!parse_integer(value, pid) || *pid < 1 || *pid > INT32_MAX)
		return complain("-x needs a process id, not '%s'", value);
	tool->run.target = (pid_t)*pid;
	return true;
}

static bool set_cgroup(struct tool *tool, const char *value)
{
	tool->run.cgroup = tool->job.settings.cgroup = value;
	return *value || complain("--cgroup needs the path of a cgroup");
}

static bool set_seconds(struct tool *tool, const char *value)
{
	char *end;

	tool->run.seconds = strtod(value, &end);
	return (!*end && tool->run.seconds > 0) ||
	       complain("-T needs a number of seconds above 0, not '%s'", value);
}

static bool set_buffer_size(struct tool *tool, const char *value)
{
	uint64_t size;

	if (!tool_parse_size(value, &size) || size < STP_LEAST_BUFFER || size > STP_MOST_BUFFER)
		return complain("--buffer-size needs a size from %uK to %uG, such as 8M, not '%s'",
				STP_LEAST_BUFFER >> 10, STP_MOST_BUFFER >> 30, value);
	tool->run.buffer_size = size;
	return true;
}

static bool set_release(struct tool *tool, const char *value)
{
	tool->job.release = value;
	return *value || complain("-r needs a kernel release or build tree");
}

static bool set_last_pass(struct tool *tool, const char *value)
{
	if (*value < '0' + PASS_PARSE || *value > '0' + PASS_RUN || value[1])
		return complain("-p needs a pass from 1 to 5, not '%s'", value);
	tool->job.last_pass = *value - '0';
	return true;
}

static bool set_module(struct tool *tool, const char *value)
{
	tool->module = value;
	note_input(value);
	return true;
}

static bool set_signing(struct tool *tool, const char *value)
{
	return signing_choose_key(tool->job.arena, &tool->job.build, value);
}

static bool add_define(struct tool *tool, const char *value)
{
	vec_push(tool->job.arena, &tool->job.settings.defines, value);
	return ((isalpha((unsigned char)*value) || *value == '_') && !strpbrk(value, "\r\n")) ||
	       complain("-D needs NAME or NAME=VALUE, on one line, not '%s'", value);
}

static bool add_assignment(struct tool *tool, const char *value)
{
	vec_push(tool->job.arena, &tool->job.settings.assignments, value);
	vec_push(tool->job.arena, &tool->run.settings, value);
	return (*value != '=' && strchr(value, '=')) ||
	       complain("-G needs NAME=VALUE, not '%s'", value);
}

static bool add_tapsets(struct tool *tool, const char *value)
{
	vec_push(tool->job.arena, &tool->job.settings.tapset_folders, value);
	return true;
}

static bool add_verbosity(struct tool *tool, const char *value)
{
	(void)value;
	tool->run.verbosity++;
	for (enum pass pass = PASS_PARSE; pass <= PASS_RUN; pass++)
		tool->job.verbosity[pass]++;
	return true;
}

static bool hide_warnings(struct tool *tool, const char *value)
{
	(void)value;
	tool->run.quiet = tool->job.hide_warnings = true;
	return true;
}

static bool show_help(struct tool *tool, const char *value)
{
	(void)value;
	fputs(tool->usage, stdout);
	exit(0);
}

static bool show_all_flags(struct tool *tool, const char *value)
{
	flag_list flags = all_flags(tool);

	(void)value;
	printf("Options of %s, which 'man %s' explains:\n", program_invocation_short_name,
	       program_invocation_short_name);
	vec_each(flag, &flags)
		usage_print_flag(flag->letter, flag->name, flag->argument, flag->help);
	putchar('\n');
	remote_print_flags();
	putchar('\n');
	vm_print_flags();
	exit(0);
}

static bool show_version(struct tool *tool, const char *value)
{
	(void)tool;
	(void)value;
	printf("%s, of " PACKAGE_NAME " version " PACKAGE_VERSION "\n",
	       program_invocation_short_name);
	exit(0);
}

static const struct tool_flag common_flags[] = {
	{ 'c', "command", "COMMAND", "run COMMAND, and end when it does", set_command, false },
	{ 'x', "pid", "PID", "follow a running process", set_target, false },
	{ 0, "cgroup", "PATH", "follow the tasks in a cgroup and below it", set_cgroup, false },
	{ 'T', "timeout", "SECONDS", "stop after that long", set_seconds, false },
	{ 'b', "buffer-size", "SIZE", "of each CPU's buffer, such as 8M", set_buffer_size, false },
	{ 'r', "release", "RELEASE", "build for another kernel", set_release, false },
	{ 'p', "pass", "1|2|3|4|5", "stop after that pass; 4 builds the module", set_last_pass,
	  false },
	{ 0, "module", "FILE", "run a module that -p4 built", set_module, false },
	{ 0, "sign-module", "KEY,CERT", "sign the module, as Secure Boot needs", set_signing,
	  false },
	{ 'D', "define", "NAME=VALUE", "set a limit, as for stap", add_define, false },
	{ 'G', "global", "NAME=VALUE", "set a global of the script", add_assignment, false },
	{ 'I', "include", "FOLDER", "add a folder of tapsets", add_tapsets, false },
	{ 'v', "verbose", NULL, "say more", add_verbosity, false },
	{ 'w', "no-warnings", NULL, "show no warnings", hide_warnings, false },
	{ 'V', "version", NULL, "show the version", show_version, false },
	{ 'h', "help", NULL, "show the usual options", show_help, false },
	{ 0, "help-all", NULL, "show every option", show_all_flags, false },
	{ 0, NULL, NULL, NULL, NULL, false },
};

/* A common flag gives up its letter, or its place, to one of the program's own. */
static flag_list all_flags(const struct tool *tool)
{
	struct arena *arena = tool->job.arena;
	flag_list flags = { 0 };

	for (const struct tool_flag *flag = tool->flags; flag->name; flag++)
		vec_push(arena, &flags, flag);
	for (const struct tool_flag *common = common_flags; common->name; common++) {
		struct tool_flag *copy = arena_copy(arena, common, sizeof(*common));
		bool replaced = false;

		for (const struct tool_flag *own = tool->flags; own->name; own++) {
			replaced |= same_text(own->name, copy->name);
			if (own->letter == copy->letter)
				copy->letter = 0;
		}
		if (!replaced)
			vec_push(arena, &flags, copy);
	}
	return flags;
}

static bool choose(struct tool *tool, const struct tool_flag *flag, const char *value)
{
	vec_push(tool->job.arena, &tool->choices, ((struct tool_choice){ flag, value }));
	return flag->apply(tool, value);
}

bool tool_set(struct tool *tool, const char *name, const char *value)
{
	flag_list flags = all_flags(tool);

	vec_each(flag, &flags)
		if (same_text(flag->name, name))
			return choose(tool, flag, value);
	return complain("unknown option --%s", name);
}

static bool complain_of_word(struct arena *arena, const struct option *names, int code,
			     const char *word)
{
	const char *name = arena_strndup(arena, word, strcspn(word, "="));
	bool is_long = starts_with(word, "--");
	text_list known = { 0 };

	if (!is_long && isgraph(optopt & 0xff))
		name = arena_printf(arena, "-%c", optopt);
	if (code == ':')
		return complain("%s needs a value; see '%s --help'", name,
				program_invocation_short_name);
	if (is_long && optopt)
		return complain("%s takes no value", name);
	for (; is_long && names->name; names++)
		vec_push(arena, &known, arena_printf(arena, "--%s", names->name));
	const char *hint = did_you_mean(arena, name, &known);

	return *hint ? complain("unknown option %s%s", name, hint)
		     : complain("unknown option %s; see '%s --help'", name,
				program_invocation_short_name);
}

static struct option *describe(struct arena *arena, const flag_list *flags, struct buffer *letters)
{
	VEC(struct option) names = { 0 };

	/* Operands come in their place, and getopt prints nothing. */
	buffer_add_text(letters, "-:");
	vec_each(flag, flags) {
		struct option name = { flag->name, flag->argument ? required_argument : no_argument,
				       NULL, FIRST_FLAG + (int)flag_index };

		if (flag->letter)
			buffer_printf(letters, "%c%s", flag->letter, flag->argument ? ":" : "");
		vec_push(arena, &names, name);
	}
	for (int i = 0; vm_flags[i].name; i++) {
		struct option name = { vm_flags[i].name,
				       vm_flags[i].argument ? required_argument : no_argument, NULL,
				       FIRST_VM_FLAG + i };

		vec_push(arena, &names, name);
	}
	for (int i = 0; remote_flags[i].name; i++) {
		struct option name = { remote_flags[i].name,
				       remote_flags[i].argument[0] == '[' ? optional_argument
									  : required_argument,
				       NULL, FIRST_REMOTE_FLAG + i };

		vec_push(arena, &names, name);
	}
	vec_push(arena, &names, (struct option){ 0 });
	return names.items;
}

static bool take_word(struct tool *tool, const flag_list *flags, int code)
{
	struct job *job = &tool->job;

	if (code >= FIRST_REMOTE_FLAG)
		return remote_set_option(job->arena, &job->remote,
					 remote_flags[code - FIRST_REMOTE_FLAG].name, optarg);
	if (code >= FIRST_VM_FLAG)
		return vm_set_option(job->arena, &job->vm, vm_flags[code - FIRST_VM_FLAG].name,
				     optarg);
	vec_each(flag, flags)
		if (code == flag->letter || code == FIRST_FLAG + (int)flag_index)
			return choose(tool, flag, flag->argument ? optarg : NULL);
	vec_push(job->arena, &tool->operands, optarg);
	return true;
}

static bool agree(const struct tool *tool)
{
	if (tool->run.command && tool->run.target)
		return complain("-c and -x each name the target; give only one");
	if (tool->job.vm.shell)
		return complain("--vm-shell is an option of stap alone; run a command with -c");
	if (tool->module && tool->job.last_pass != PASS_RUN)
		return complain("--module runs what is built already, so it cannot go with -p");
	return true;
}

bool tool_read_flags(struct tool *tool, int argc, char **argv)
{
	struct arena *arena = tool->job.arena;
	AUTO_BUFFER struct buffer letters = { 0 };
	flag_list flags = all_flags(tool);
	const struct option *names = describe(arena, &flags, &letters);

	for (optind = 0;;) {
		const char *word = argv[optind ? optind : 1];
		int code = getopt_long(argc, argv, letters.data, names, NULL);

		if (code == -1)
			break;
		if (code == '?' || code == ':')
			return complain_of_word(arena, names, code, word);
		if (!take_word(tool, &flags, code))
			return false;
	}
	while (optind < argc)
		vec_push(arena, &tool->operands, argv[optind++]);
	return agree(tool);
}
