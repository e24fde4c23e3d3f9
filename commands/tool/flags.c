/* The flags that the tools share, and the reading of a tool's command line. */
#include "common/system/containers.h"
#include "commands/tool/tool.h"
#include "common/files/inputs.h"
#include "config.h"
#include "jobs/signing.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef VEC(const struct tool_flag *) flag_list;

static struct flag_parser parser_of(struct tool *tool);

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

static bool set_scope(struct tool *tool, const char *flag, const char *value)
{
	bool is_sound = scope_choose(tool->job.arena, &tool->run.cgroup, flag, value);

	tool->job.settings.cgroup = tool->run.cgroup;
	return is_sound;
}

static bool set_cgroup(struct tool *tool, const char *value)
{
	return set_scope(tool, "cgroup", value);
}

static bool set_container(struct tool *tool, const char *value)
{
	return set_scope(tool, "container", value);
}

static bool set_pod(struct tool *tool, const char *value)
{
	return set_scope(tool, "pod", value);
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

static bool set_cpu(struct tool *tool, const char *value)
{
	return job_set_cpu(&tool->job, value);
}

static bool set_sysroot(struct tool *tool, const char *value)
{
	(void)tool;
	return job_set_sysroot(value);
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

static bool set_runtime(struct tool *tool, const char *value)
{
	tool->job.runtime = same_text(value, "kernel") ? RUNTIME_MODULE : RUNTIME_BPF;
	return !value || same_text(value, "kernel") || same_text(value, "bpf") ||
	       complain("--runtime takes kernel or bpf, not '%s'", value);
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
	struct flag_parser parser = parser_of(tool);

	(void)value;
	flags_print(&parser);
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
	{ 0, "container", "NAME", "follow that container", set_container, false },
	{ 0, "pod", "NAMESPACE/NAME", "follow that pod", set_pod, false },
	{ 'T', "timeout", "SECONDS", "stop after that long", set_seconds, false },
	{ 'b', "buffer-size", "SIZE", "of each CPU's buffer, such as 8M", set_buffer_size, false },
	{ 0, "runtime", "kernel|bpf", "run as a kernel module, or as BPF", set_runtime, false },
	{ 0, "bpf", NULL, "the same as --runtime=bpf", set_runtime, false },
	{ 'r', "release", "RELEASE", "build for another kernel", set_release, false },
	{ 0, "arch", "x86_64|arm64", "build for another processor", set_cpu, false },
	{ 0, "sysroot", "FOLDER", "find that system's programs there", set_sysroot, false },
	{ 'p', "pass", "1|2|3|4|5", "stop after that pass; 4 builds the module", set_last_pass,
	  false },
	{ 0, "module", "FILE", "run what -p4 built", set_module, false },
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

static bool take_word(struct arena *arena, void *target, const struct flag *flag, const char *value)
{
	struct tool *tool = target;

	if (flag)
		return choose(tool, flag->data, value);
	vec_push(arena, &tool->operands, value);
	return true;
}

static struct flag_parser parser_of(struct tool *tool)
{
	const char *name = program_invocation_short_name;
	struct flag_parser parser = { .arena = tool->job.arena, .command = name };
	const char *heading =
		arena_printf(parser.arena, "Options of %s, which 'man %s' explains:", name, name);
	flag_list rows = all_flags(tool);

	flags_add_group(&parser, heading, take_word, tool);
	vec_each(row, &rows)
		flags_add(&parser,
			  (struct flag){ row->letter, row->name, row->argument, row->help, row });
	remote_add_flags(&parser, &tool->job.remote);
	vm_add_flags(&parser, &tool->job.vm);
	return parser;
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
	struct flag_parser parser = parser_of(tool);

	return flags_read(&parser, argc, argv) && agree(tool);
}
