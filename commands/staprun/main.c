/* staprun: runs a module that stap has built, and prints its output. */
#include "common/system/containers.h"
#include "common/files/files.h"
#include "common/text/flags.h"
#include "config.h"
#include "loader/backends/bpf/bpf.h"
#include "loader/metrics/metrics.h"
#include "loader/monitor/monitor.h"
#include "loader/output/bulk.h"
#include "loader/output/json.h"
#include "loader/process/daemon.h"
#include "loader/services/table.h"
#include "loader/session/detach.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char usage[] =
	"Usage: staprun [OPTION]... MODULE.ko|OBJECT.bo [NAME=VALUE]... [-- ITS OPTIONS]\n"
	"Runs what was built by stap -p4, with its globals set as given.\n"
	"  -c COMMAND  trace while COMMAND runs    -L       start the probes, and detach\n"
	"  -x PID      make PID the target()       -A NAME  attach to a detached module\n"
	"  -T SECONDS  stop after that long        -d NAME  remove a detached module\n"
	"  -o FILE     write output to FILE        -D       go into the background\n"
	"  -S MB[,N]   ... in N files of MB each   -R       load under a unique name\n"
	"  -b MB       buffer size for each CPU    -v       account for hits and records\n"
	"  --json      one JSON object a line      -w       show no warnings\n"
	"  --metrics [ADDR:]PORT  serve the globals to Prometheus\n"
	"--help-all lists every option, and 'man staprun' explains them.\n"
	"\n"
	"Examples:\n"
	"  stap -p4 -m reads reads.stp && staprun reads.ko -c 'cat /etc/passwd'\n"
	"  staprun reads.ko --metrics 9900\n"
	"  staprun -L reads.ko; sleep 60; staprun -A reads\n";

/* The codes of flags that have no letter. */
enum {
	FLAG_JSON = UCHAR_MAX + 1,
	FLAG_METRICS,
	FLAG_METRICS_ONLY,
	FLAG_TOKEN_FILE,
	FLAG_TOKEN_VARIABLE,
	FLAG_METRICS_PUBLIC,
	FLAG_TIMESTAMPS,
	FLAG_CGROUP,
	FLAG_CONTAINER,
	FLAG_POD,
	FLAG_NO_DETACH,
	FLAG_HELP_ALL,
	FLAG_LIMIT,
};

static const struct staprun_flag {
	int code;
	const char *name, *value, *help;
} flags[] = {
	{ 'c', "command", "COMMAND", "trace while the command runs" },
	{ 'x', "pid", "PID", "make this process the target()" },
	{ FLAG_CGROUP, "cgroup", "PATH", "trace only the tasks in a cgroup and below it" },
	{ FLAG_CONTAINER, "container", "NAME", "trace only that container" },
	{ FLAG_POD, "pod", "NAMESPACE/NAME", "trace only that pod" },
	{ 'T', "timeout", "SECONDS", "stop after that long" },
	{ 'o', "output", "FILE", "write the output to a file" },
	{ 'S', "rotate", "MB[,FILES]", "split the output, and keep the newest files" },
	{ 'b', "buffer-size", "MB", "the size of each CPU's buffer" },
	{ FLAG_JSON, "json", NULL, "write one JSON object a line" },
	{ FLAG_TIMESTAMPS, "timestamps", NULL, "start each row of a table with its time" },
	{ 'M', "monitor", "SECONDS", "watch and steer the run on a screen" },
	{ 'N', "target-namespaces", "PID", "give ns_ ids as that process sees them" },
	{ FLAG_METRICS, "metrics", "[ADDR:]PORT", "serve the globals to Prometheus" },
	{ FLAG_METRICS_ONLY, "metrics-only", "NAME,...", "serve only these globals" },
	{ FLAG_TOKEN_FILE, "metrics-token-file", "FILE", "also answer whoever sends this token" },
	{ FLAG_TOKEN_VARIABLE, "metrics-token-env", "NAME", "the same, from the environment" },
	{ FLAG_METRICS_PUBLIC, "metrics-public", NULL, "answer whoever can connect" },
	{ 'L', "detach", NULL, "start the probes, and leave them running" },
	{ 'A', "attach", NULL, "attach to a detached module" },
	{ 'd', "delete", NULL, "end and remove a detached module" },
	{ 'D', "daemon", NULL, "go into the background, and print the pid" },
	{ FLAG_NO_DETACH, "no-detach", NULL, "let SIGQUIT end the run, and not detach" },
	{ 'R', "unique-name", NULL, "load the module under a unique name" },
	{ 'w', "no-warnings", NULL, "show no warnings" },
	{ 'W', "warnings-as-errors", NULL, "fail if there was a warning" },
	{ 'v', "verbose", NULL, "account for hits and records at the end" },
	{ 'V', "version", NULL, "print the version" },
	{ 'h', "help", NULL, "show the common options" },
	{ FLAG_HELP_ALL, "help-all", NULL, "list every option" },
};

struct request {
	struct arena arena;
	struct flag_parser parser;
	struct session_options run;
	struct output_options output;
	struct metrics_options metrics;
	int64_t monitor_seconds;
	bool given[FLAG_LIMIT];
};

static int64_t number_for(char flag, const char *text, const char *what, int64_t most)
{
	int64_t number;

	if (!parse_integer(text, &number) || number < 1 || number > most)
		die("-%c takes %s from 1 to %lld, not '%s'", flag, what, (long long)most, text);
	return number;
}

/* Megabytes, or kilobytes with a K after the number. */
static uint64_t size_for(char flag, char *text, int64_t most)
{
	if (!ends_with(text, "K") && !ends_with(text, "k"))
		return number_for(flag, text, "a number of megabytes", most >> 20) << 20;
	text[strlen(text) - 1] = '\0';
	return number_for(flag, text, "a number of kilobytes", most >> 10) << 10;
}

static double seconds_for(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds > 0))
		die("-T takes a number of seconds above 0, not '%s'", text);
	return seconds;
}

static void take_option(struct request *request, int flag, const char *argument)
{
	struct session_options *run = &request->run;
	struct output_options *output = &request->output;
	AUTO_FREE char *copy = xstrdup(argument ?: "");
	char *value = copy;

	request->given[flag] = true;
	switch (flag) {
	case 'c':
		run->command = argument;
		break;
	case 'x':
		run->target = (pid_t)number_for('x', value, "a process id", INT_MAX);
		break;
	case 'N':
		run->namespaces_of = (pid_t)number_for('N', value, "a process id", INT_MAX);
		break;
	case 'M':
		request->monitor_seconds = number_for('M', value, "a number of seconds", 86400);
		break;
	case 'T':
		run->seconds = seconds_for(value);
		break;
	case 'o':
		output->path = argument;
		break;
	case 'S':
		output->file_size = size_for('S', strsep(&value, ","), INT64_C(1) << 50);
		output->file_count =
			value ? number_for('S', value, "a number of files", ROTATION_MOST_FILES)
			      : 0;
		break;
	case 'b':
		run->buffer_size = size_for('b', value, STP_MOST_BUFFER);
		if (run->buffer_size < STP_LEAST_BUFFER)
			die("-b takes at least %uK", STP_LEAST_BUFFER >> 10);
		break;
	case FLAG_TIMESTAMPS:
		output->shows_times = true;
		break;
	case FLAG_CGROUP:
	case FLAG_CONTAINER:
	case FLAG_POD:
		if (!scope_choose(&request->arena, &run->cgroup,
				  flag == FLAG_CGROUP ? "cgroup"
				  : flag == FLAG_POD  ? "pod"
						      : "container",
				  argument))
			exit(1);
		break;
	case FLAG_METRICS:
		request->metrics.address = argument;
		break;
	case FLAG_METRICS_ONLY:
		request->metrics.only = argument;
		break;
	case FLAG_TOKEN_FILE:
	case FLAG_TOKEN_VARIABLE:
		request->metrics.access.token =
			flag == FLAG_TOKEN_FILE
				? access_token_in_file(&request->arena, argument)
				: access_token_in_variable(&request->arena, argument);
		if (!request->metrics.access.token)
			exit(1);
		break;
	case FLAG_METRICS_PUBLIC:
		request->metrics.access.is_public = true;
		break;
	case 'v':
		run->verbosity++;
		break;
	case 'V':
		puts("staprun, of " PACKAGE_NAME " version " PACKAGE_VERSION);
		exit(0);
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case FLAG_HELP_ALL:
		flags_print(&request->parser);
		exit(0);
	}
}

static void take_operand(struct arena *arena, struct session_options *run, const char *word)
{
	if (!run->module_path)
		run->module_path = word;
	else if (strchr(word, '=') && *word != '=')
		vec_push(arena, &run->settings, word);
	else
		die("'%s' should be NAME=VALUE, to set a global of the script", word);
}

static const char *spelling(struct request *request, int code)
{
	const struct staprun_flag *flag = flags;

	if (code <= UCHAR_MAX)
		return arena_printf(&request->arena, "-%c", code);
	while (flag->code != code)
		flag++;
	return arena_printf(&request->arena, "--%s", flag->name);
}

static bool take_word(struct arena *arena, void *target, const struct flag *flag, const char *value)
{
	struct request *request = target;
	const struct staprun_flag *row = flag ? flag->data : NULL;

	if (row)
		take_option(request, row->code, value);
	else
		take_operand(arena, &request->run, value);
	return true;
}

static bool complain_of(const struct flag_parser *parser, const struct flag_mistake *mistake)
{
	if (mistake->kind == MISTAKE_HAS_VALUE)
		return flags_complain(parser, mistake);
	if (mistake->kind == MISTAKE_LACKS_VALUE)
		return complain("%s needs a value; see staprun -h", mistake->name);
	return mistake->letter ? complain("there is no option -%c; see staprun -h", mistake->letter)
			       : complain("there is no option %s; see staprun -h", mistake->word);
}

static void read_words(struct request *request, int argc, char **argv)
{
	struct flag_parser *parser = &request->parser;

	*parser = (struct flag_parser){ .arena = &request->arena, .complain = complain_of };
	flags_add_group(parser, NULL, take_word, request);
	for (const struct staprun_flag *row = flags; row < flags + ARRAY_SIZE(flags); row++) {
		char letter = (char)(row->code <= UCHAR_MAX ? row->code : 0);

		flags_add(parser, (struct flag){ letter, row->name, row->value, row->help, row });
	}
	int end = 1;

	while (end < argc && !same_text(argv[end], "--"))
		end++;
	if (!flags_read(parser, end, argv))
		exit(1);
	for (int i = end + 1; i < argc; i++) {
		bool is_setting =
			!request->run.words.count && *argv[i] != '-' && strchr(argv[i], '=');

		if (!request->run.module_path || is_setting)
			take_operand(&request->arena, &request->run, argv[i]);
		else
			vec_push(&request->arena, &request->run.words, argv[i]);
	}
}

static void check_clashes(struct request *request)
{
	static const struct {
		int flag, others[12];
		const char *why;
	} clashes[] = {
		{ 'd',
		  { 'L', 'A', 'D', 'c', 'x', 'T', 'o', 'b', 'R', FLAG_JSON, FLAG_METRICS },
		  "only removes a module" },
		{ 'A',
		  { 'L', 'c', 'x', 'b', 'R', 'N', FLAG_CGROUP, FLAG_CONTAINER, FLAG_POD },
		  "joins a run that has been set up already" },
		{ 'L',
		  { 'D', 'c', 'T', 'o', FLAG_JSON, FLAG_METRICS },
		  "leaves no loader running" },
		{ 'D', { 'c' }, "leaves the terminal" },
		{ 'M', { 'L', 'D', 'd', FLAG_JSON, FLAG_METRICS }, "takes over the terminal" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clashes); i++)
		for (const int *other = clashes[i].others; *other; other++)
			if (request->given[clashes[i].flag] && request->given[*other])
				die("%s %s, so it cannot go with %s",
				    spelling(request, clashes[i].flag), clashes[i].why,
				    spelling(request, *other));
}

static void check(struct request *request)
{
	const struct session_options *run = &request->run;
	const bool *given = request->given;

	if (!run->module_path)
		die("no module was named; see staprun -h");
	if (run->command && run->target)
		die("-c and -x each name the target, so give only one");
	if (given['S'] && !given['o'])
		die("-S splits the output into files, so it needs -o FILE");
	check_clashes(request);
	if (given['D'] && !given['o'])
		die("-D leaves the terminal, so it needs -o FILE");
	if (request->metrics.only && !request->metrics.address)
		die("--metrics-only chooses what --metrics serves, so it needs --metrics PORT");
	if (!access_is_sound(&request->metrics.access, request->metrics.address))
		exit(1);
	if (run->words.count && (given['A'] || given['d']))
		die("options can be given only as a module is loaded, so leave out '%s'",
		    run->words.items[0]);
	if (run->settings.count && (given['A'] || given['d']))
		die("globals can be set only as a module is loaded, so leave out '%s'",
		    run->settings.items[0]);
}

/* A bare name that is no file here stands for a module that has been installed. */
static const char *module_file(struct arena *arena, const char *word)
{
	static const char *const suffixes[] = { ".ko", ".bo" };
	struct utsname system;

	if (strchr(word, '/') || file_exists(word) || uname(&system) != 0)
		return word;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *path =
			arena_printf(arena, "/lib/modules/%s/systemtap/%s%s", system.release, word,
				     ends_with(word, suffixes[i]) ? "" : suffixes[i]);

		if (file_exists(path))
			return path;
	}
	return word;
}

/* What commands print would spoil the JSON, so they get standard error for it. */
static void keep_output_apart(struct output_options *output)
{
	output->standard_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (output->standard_fd < 0)
		die("cannot write to standard output: %m");
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

static int run_module(struct request *request)
{
	struct session_options *run = &request->run;
	const bool *given = request->given;
	struct text_sink text;
	struct json_sink json;
	struct bulk_sink bulk;

	run->mode = given['A'] ? SESSION_ATTACH : given['L'] ? SESSION_LOAD : SESSION_RUN;
	run->unique_name = given['R'];
	run->quiet = given['w'];
	run->warnings_fail = given['W'];
	run->services = all_services;
	run->may_detach = !given[FLAG_NO_DETACH] && !given['M'];
	run->is_monitored = given['M'];
	if (given['M'])
		run->server = monitor_server(&request->arena, (double)request->monitor_seconds);
	if (request->metrics.address)
		run->server = metrics_server(&request->arena, &request->metrics);
	if (!given['A'])
		run->module_path = module_file(&request->arena, run->module_path);
	if (given[FLAG_JSON] && !given['o'])
		keep_output_apart(&request->output);
	if (given['D']) {
		daemon_start();
		run->on_start = daemon_ready;
	}
	AUTO_CLOSE int moved =
		request->output.standard_fd ?: -1; /* a holder outlives its session */

	if (!given['L'] && !given['S'] && !given[FLAG_JSON])
		run->bulk_sink = bulk_sink_init(&bulk, request->output.path);
	return session_run(run, given[FLAG_JSON] ? json_sink_init(&json, &request->output)
						 : text_sink_init(&text, &request->output));
}

/* The detached runs of BPF objects that the command names.  Each is in a process of its own. */
static text_list held_runs(struct request *request)
{
	char *name = arena_strdup(&request->arena, basename(request->run.module_path));

	if (bpf_is_holder() || (!request->given['A'] && !request->given['d']))
		return (text_list){ 0 };
	if (ends_with(name, bpf_backend.suffix))
		name[strlen(name) - strlen(bpf_backend.suffix)] = '\0';
	return bpf_held_runs(&request->arena, name);
}

static int obey(struct request *request, char **argv)
{
	const char *word = request->run.module_path;
	text_list held = held_runs(request);
	int status = 0;

	if (!request->given['d']) {
		if (held.count && request->given['D'])
			die("%s is in the background already; leave out -D, and end the command "
			    "with &",
			    word);
		return held.count ? bpf_visit(held.items[0], argv) : run_module(request);
	}
	vec_each(name, &held)
		status |= bpf_visit(name, argv);
	return held.count && !strpbrk(word, "*?[") ? status : status | !detach_delete(word);
}

static int carry_out(char **argv)
{
	struct request request = { 0 };
	int argc = 0;

	while (argv[argc])
		argc++;
	read_words(&request, argc, argv);
	check(&request);
	int status = obey(&request, argv);

	arena_free(&request.arena);
	return status;
}

int main(int argc, char **argv)
{
	int status;

	(void)argc;
	do
		status = carry_out(argv);
	while ((argv = bpf_hold(status)));
	return status;
}
