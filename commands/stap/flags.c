#include "commands/stap/flags.h"

#include "common/system/containers.h"
#include "common/files/files.h"
#include "common/formats/module_image.h"
#include "jobs/signing.h"
#include "loader/output/rotation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define NO_RUNTIMES "scripts run as kernel modules or as BPF"

static const char *spelling(const struct options *o, const struct stap_flag *flag)
{
	return flag->letter ? arena_printf(o->job.arena, "-%c", flag->letter)
			    : arena_printf(o->job.arena, "--%s", flag->name);
}

static bool refuse(const struct options *o, const struct stap_flag *flag, const char *value,
		   const char *wanted)
{
	return complain("%s needs %s, not '%s'", spelling(o, flag), wanted, value);
}

/* Decimal even with a leading zero. */
static bool read_count(const char *text, int64_t least, int64_t most, int64_t *count)
{
	size_t length = strlen(text);

	*count = strtoll(text, NULL, 10);
	return length > 0 && length < 19 && strspn(text, DIGITS) == length && *count >= least &&
	       *count <= most;
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return isdigit((unsigned char)text[0]) ? 0 : length;
}

static bool set_true(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)value;
	*(bool *)((char *)o + flag->number) = true;
	return true;
}

static bool set_text(struct options *o, const struct stap_flag *flag, const char *value)
{
	*(const char **)((char *)o + flag->number) = value;
	return *value || refuse(o, flag, value, flag->note);
}

static bool add_text(struct options *o, const struct stap_flag *flag, const char *value)
{
	vec_push(o->job.arena, (text_list *)((char *)o + flag->number), value);
	return true;
}

static bool add_setting(struct options *o, const struct stap_flag *flag, const char *value)
{
	size_t length = name_length(value);

	return length && value[length] == '=' ? add_text(o, flag, value)
					      : refuse(o, flag, value, "NAME=VALUE");
}

static bool add_define(struct options *o, const struct stap_flag *flag, const char *value)
{
	size_t length = name_length(value);

	if (!length || !strchr("=(", value[length]) || strpbrk(value, "\r\n"))
		return refuse(o, flag, value, "NAME or NAME=VALUE, on one line");
	return add_text(o, flag, value);
}

static bool set_action(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)value;
	o->action = (enum action)flag->number;
	return true;
}

static bool set_query(struct options *o, const struct stap_flag *flag, const char *value)
{
	if (o->job.query != QUERY_NONE)
		return complain("only one of -l, -L and the --dump options can be given");
	o->job.query = (enum query)flag->number;
	o->point = value;
	return true;
}

static bool set_dump_ir(struct options *o, const struct stap_flag *flag, const char *value)
{
	o->job.last_pass = PASS_TRANSLATE;
	return set_true(o, flag, value);
}

static bool set_script(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)flag;
	if (o->script_text)
		return complain("-e can be given only once; add more script with -E");
	o->script_text = value;
	return true;
}

static bool set_example(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)flag;
	o->example = true;
	if (value)
		vec_push(o->job.arena, &o->operands, value);
	return true;
}

static bool set_last_pass(struct options *o, const struct stap_flag *flag, const char *value)
{
	int64_t pass;

	if (!read_count(value, PASS_PARSE, PASS_RUN, &pass))
		return refuse(o, flag, value, "a pass from 1 to 5");
	o->job.last_pass = (enum pass)pass;
	return true;
}

static bool add_verbosity(struct options *o, const struct stap_flag *flag, const char *value)
{
	const char *steps = value ? value : "11111";

	if (!*steps || strlen(steps) > PASS_RUN || steps[strspn(steps, DIGITS)])
		return refuse(o, flag, steps, "a digit for each of up to five passes");
	for (size_t i = 0; steps[i]; i++)
		o->job.verbosity[PASS_PARSE + i] += steps[i] - '0';
	return true;
}

static bool set_target(struct options *o, const struct stap_flag *flag, const char *value)
{
	return read_count(value, 1, INT32_MAX, &o->job.settings.target_pid) ||
	       refuse(o, flag, value, "a process id");
}

static bool add_loader_flag(struct options *o, char letter, const char *value)
{
	vec_push(o->job.arena, &o->job.loader_flags, arena_printf(o->job.arena, "-%c", letter));
	vec_push(o->job.arena, &o->job.loader_flags, value);
	return true;
}

static bool pass_to_loader(struct options *o, const struct stap_flag *flag, const char *value)
{
	vec_push(o->job.arena, &o->job.loader_flags, spelling(o, flag));
	if (value)
		vec_push(o->job.arena, &o->job.loader_flags, value);
	return true;
}

static bool set_timeout(struct options *o, const struct stap_flag *flag, const char *value)
{
	char *end;
	double seconds = strtod(value, &end);

	if (*end || value[strspn(value, DIGITS ".")] || seconds <= 0)
		return refuse(o, flag, value, "a number of seconds above 0");
	return add_loader_flag(o, 'T', value);
}

static bool set_namespaces(struct options *o, const struct stap_flag *flag, const char *value)
{
	return read_count(value, 1, INT32_MAX, &(int64_t){ 0 })
		       ? add_loader_flag(o, 'N', value)
		       : refuse(o, flag, value, "a process id");
}

static bool set_scope(struct options *o, const struct stap_flag *flag, const char *value)
{
	return scope_choose(o->job.arena, &o->job.settings.cgroup, flag->name, value);
}

static bool set_monitor(struct options *o, const struct stap_flag *flag, const char *value)
{
	o->job.settings.is_monitored = true;
	return read_count(value ?: "1", 1, 86400, &(int64_t){ 0 })
		       ? add_loader_flag(o, 'M', value ?: "1")
		       : refuse(o, flag, value, "a whole number of seconds above 0");
}

static bool is_size(const char *text)
{
	const char *unit = text + strspn(text, DIGITS);

	return text[0] >= '1' && text[0] <= '9' && (!*unit || strcasecmp(unit, "k") == 0);
}

static bool set_buffer_size(struct options *o, const struct stap_flag *flag, const char *value)
{
	return is_size(value) ? add_loader_flag(o, 'b', value)
			      : refuse(o, flag, value, "a number of megabytes above 0");
}

static bool set_rotation(struct options *o, const struct stap_flag *flag, const char *value)
{
	char *files = arena_strdup(o->job.arena, value);
	const char *size = strsep(&files, ",");
	int64_t count = 0;

	if (!is_size(size) || (files && !read_count(files, 1, ROTATION_MOST_FILES, &count)))
		return refuse(o, flag, value, "MEGABYTES or MEGABYTES,FILES");
	o->job.is_rotated = true;
	o->job.kept_files = count;
	return add_loader_flag(o, 'S', value);
}

static bool set_module_name(struct options *o, const struct stap_flag *flag, const char *value)
{
	bool has_suffix = ends_with(value, ".ko") || ends_with(value, ".bo");
	size_t length = strlen(value) - (has_suffix ? strlen(".ko") : 0);
	const char *name = arena_strndup(o->job.arena, value, length);
	const char *rest = name + strspn(name, DIGITS);

	o->job.module_name = name;
	if (length == 0 || length > MODULE_NAME_MOST || rest[name_length(rest)])
		return refuse(o, flag, value, "a name of 1 to 55 letters, digits and underscores");
	return true;
}

static bool set_runtime(struct options *o, const struct stap_flag *flag, const char *value)
{
	if (same_text(value, "dyninst"))
		return complain(
			"--runtime=dyninst is a SystemTap option that spile lacks; " NO_RUNTIMES);
	o->job.runtime = same_text(value, "kernel") ? RUNTIME_MODULE : RUNTIME_BPF;
	return !value || same_text(value, "kernel") || same_text(value, "bpf") ||
	       refuse(o, flag, value, "kernel or bpf");
}

static bool set_compatible(struct options *o, const struct stap_flag *flag, const char *value)
{
	o->job.settings.compatible = value;
	return (isdigit((unsigned char)value[0]) && !value[strspn(value, DIGITS ".")]) ||
	       refuse(o, flag, value, "a SystemTap version such as 4.8");
}

static bool set_colour(struct options *o, const struct stap_flag *flag, const char *value)
{
	if (value && !same_text(value, "always") && !same_text(value, "never") &&
	    !same_text(value, "auto"))
		return refuse(o, flag, value, "always, never or auto");
	o->job.colour =
		same_text(value, "auto") ? isatty(STDERR_FILENO) : !same_text(value, "never");
	return true;
}

static bool set_signing(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)flag;
	return signing_choose_key(o->job.arena, &o->job.build, value);
}

static bool set_token(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)flag;
	o->job.metrics_access.token = access_token_in_file(o->job.arena, value);
	return o->job.metrics_access.token;
}

static bool set_resource_limit(struct options *o, const struct stap_flag *flag, const char *value)
{
	struct rlimit limit;
	int64_t most;

	if (!read_count(value, 0, INT64_MAX, &most))
		return refuse(o, flag, value, "a whole number");
	getrlimit((int)flag->number, &limit);
	limit.rlim_cur = most;
	return setrlimit((int)flag->number, &limit) == 0 ||
	       complain("cannot set --%s to %s: %m", flag->name, value);
}

/* SystemTap needs these for what spile does unasked. */
static bool needless(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)o;
	(void)flag;
	(void)value;
	return true;
}

/* The rest are SystemTap's.  One that changes what a run does is an error. */
static bool lacking(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)value;
	return complain("%s is a SystemTap option that spile lacks%s%s", spelling(o, flag),
			flag->note ? "; " : "", flag->note ? flag->note : "");
}

static bool ignored(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)value;
	if (!o->job.hide_warnings)
		caution("%s is a SystemTap option that spile lacks; going on without it",
			spelling(o, flag));
	return true;
}

/* `note` is the one value that spile has. */
static bool set_cpu(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)flag;
	return job_set_cpu(&o->job, value);
}

static bool set_sysroot(struct options *o, const struct stap_flag *flag, const char *value)
{
	(void)o, (void)flag;
	return job_set_sysroot(value);
}

static bool only_usual(struct options *o, const struct stap_flag *flag, const char *value)
{
	return !value || same_text(value, flag->note) ||
	       complain("%s %s is a SystemTap option that spile lacks; only %s is supported",
			spelling(o, flag), value, flag->note);
}

#define AT(field) offsetof(struct options, field)
#define NO_SERVERS "build with -p4 -r RELEASE, and copy the module"

const struct stap_flag flags[] = {
	{ 'h', "help", set_action, ACTION_HELP, NULL, NULL, "show the usual options" },
	{ 0, "help-all", set_action, ACTION_HELP_ALL, NULL, NULL, "show every option" },
	{ 'V', "version", set_action, ACTION_VERSION, NULL, NULL, "show the version" },
	{ 0, "prepare", set_action, ACTION_PREPARE, NULL, NULL,
	  "build the runtime for the kernel now" },
	{ 0, "clean-cache", set_action, ACTION_CLEAN_CACHE, NULL, NULL,
	  "bring the cache under its size limit now" },
	{ 0, "doctor", set_action, ACTION_DOCTOR, NULL, NULL,
	  "check that this machine can run scripts" },

	{ 'e', "script", set_script, 0, NULL, "SCRIPT", "run this text" },
	{ 'E', "extra-script", add_text, AT(job.extra_scripts), NULL, "SCRIPT",
	  "run this text as well" },
	{ 0, "example", set_example, 0, NULL, "[=NAME]", "run an installed example, or list them" },
	{ 'l', "list", set_query, QUERY_POINTS, NULL, "POINT", "list the probe points that match" },
	{ 'L', "list-variables", set_query, QUERY_VARIABLES, NULL, "POINT",
	  "list them with their variables" },
	{ 0, "dump-ir", set_dump_ir, AT(job.dumps_ir), NULL, NULL,
	  "print the script's intermediate form, and stop" },
	{ 0, "dump-probe-types", set_query, QUERY_PROBE_TYPES, NULL, NULL,
	  "list the kinds of probe point" },
	{ 0, "dump-probe-aliases", set_query, QUERY_ALIASES, NULL, NULL,
	  "list the tapsets' aliases" },
	{ 0, "dump-functions", set_query, QUERY_FUNCTIONS, NULL, NULL,
	  "list the tapsets' functions" },

	{ 'p', "pass", set_last_pass, 0, NULL, "1|2|3|4|5",
	  "stop after that pass; 4 builds the module" },
	{ 'v', "verbose", add_verbosity, 0, NULL, NULL, "say more; may be repeated" },
	{ 0, "vp", add_verbosity, 0, NULL, "DIGITS", "say more, with a digit for each pass" },
	{ 'w', "no-warnings", set_true, AT(job.hide_warnings), NULL, NULL, "show no warnings" },
	{ 'W', "warnings-as-errors", set_true, AT(job.warnings_are_errors), NULL, NULL,
	  "fail if there is a warning" },
	{ 0, "color", set_colour, 0, NULL, "[=always|never|auto]", "colour the messages" },
	{ 0, "colour", set_colour, 0, NULL, "[=always|never|auto]", "the same" },
	{ 'k', "keep", set_true, AT(job.keep_files), NULL, NULL, "keep the temporary folder" },

	{ 'g', "guru", set_true, AT(job.settings.guru), NULL, NULL,
	  "allow embedded C, and what can do harm" },
	{ 'u', "unoptimized", set_true, AT(job.settings.unoptimised), NULL, NULL,
	  "keep code whose result is not used" },
	{ 't', "timing", set_true, AT(job.settings.timing), NULL, NULL,
	  "report each probe's hits and cost" },
	{ 'I', "include", add_text, AT(job.settings.tapset_folders), NULL, "FOLDER",
	  "add a folder of tapsets" },
	{ 'D', "define", add_define, AT(job.settings.defines), NULL, "NAME=VALUE",
	  "set a limit, such as MAXACTION" },
	{ 'G', "global", add_setting, AT(job.settings.assignments), NULL, "NAME=VALUE",
	  "set a global of the script" },
	{ 'd', "symbols", add_text, AT(job.settings.symbol_objects), NULL, "FILE",
	  "add the symbols of a program or module" },
	{ 0, "ldd", needless, 0, NULL, NULL, "does nothing: libraries' symbols load as needed" },
	{ 0, "all-modules", needless, 0, NULL, NULL,
	  "does nothing: modules' symbols load as needed" },
	{ 0, "compatible", set_compatible, 0, NULL, "VERSION",
	  "give this version to tests of systemtap_v" },
	{ 0, "skip-badvars", set_true, AT(job.settings.skip_bad_variables), NULL, NULL,
	  "take an unreadable $variable as 0" },
	{ 0, "suppress-handler-errors", set_true, AT(job.settings.suppress_handler_errors), NULL,
	  NULL, "let an error end only its handler" },
	{ 0, "suppress-time-limits", set_true, AT(job.settings.suppress_time_limits), NULL, NULL,
	  "lift the limits on time; needs -g" },
	{ 0, "no-global-var-display", set_true, AT(job.settings.hide_unread_globals), NULL, NULL,
	  "do not print unread globals at exit" },

	{ 0, "runtime", set_runtime, 0, NULL, "kernel|bpf", "run as a kernel module, or as BPF" },
	{ 0, "bpf", set_runtime, 0, NULL, NULL, "the same as --runtime=bpf" },
	{ 'r', "release", set_text, AT(job.release), "a kernel release or build tree", "RELEASE",
	  "build for another kernel" },
	{ 'a', "arch", set_cpu, 0, NULL, "x86_64|arm64", "build for another processor" },
	{ 0, "sysroot", set_sysroot, 0, NULL, "FOLDER", "find that system's programs there" },
	{ 'm', "module", set_module_name, 0, NULL, "NAME",
	  "keep what is built, as NAME.ko or NAME.bo" },
	{ 'R', "runtime-dir", set_text, AT(job.build.runtime_folder), "a folder", "FOLDER",
	  "take the runtime's sources from there" },
	{ 'B', "make-setting", add_setting, AT(job.build.make_settings), NULL, "NAME=VALUE",
	  "pass a setting to the kernel's makefiles" },
	{ 0, "modinfo", add_setting, AT(job.build.module_info), NULL, "NAME=VALUE",
	  "add to the module's information" },
	{ 0, "kbuild", set_true, AT(job.build.plain_kbuild), NULL, NULL,
	  "build with the kernel's makefiles" },
	{ 0, "sign-module", set_signing, 0, NULL, "[=KEY,CERT]", "sign the module" },
	{ 0, "disable-cache", set_true, AT(job.disable_cache), NULL, NULL,
	  "neither read nor write the cache" },
	{ 0, "poison-cache", set_true, AT(job.build.poison_cache), NULL, NULL,
	  "build anew, and replace what is cached" },

	{ 'c', "command", set_text, AT(job.settings.command), "a command", "COMMAND",
	  "trace while COMMAND runs" },
	{ 'x', "pid", set_target, 0, NULL, "PID", "make that process the target()" },
	{ 0, "target-namespaces", set_namespaces, 0, NULL, "PID",
	  "give ns_ ids as that process sees them" },
	{ 0, "cgroup", set_scope, 0, NULL, "PATH",
	  "trace only the tasks in a cgroup and below it" },
	{ 0, "container", set_scope, 0, NULL, "NAME", "trace only that container" },
	{ 0, "pod", set_scope, 0, NULL, "NAMESPACE/NAME", "trace only that pod" },
	{ 'o', "output", set_text, AT(job.output), "a file's name", "FILE",
	  "write the script's output there" },
	{ 'T', "timeout", set_timeout, 0, NULL, "SECONDS", "stop after that long" },
	{ 's', "buffer-size", set_buffer_size, 0, NULL, "MB", "the size of each CPU's buffer" },
	{ 'S', "rotate", set_rotation, 0, NULL, "MB[,FILES]",
	  "split the output, and keep the newest files" },
	{ 'F', "flight-recorder", set_true, AT(job.flight_recorder), NULL, NULL,
	  "detach; with -o, go into the background" },
	{ 'b', "bulk", set_true, AT(job.settings.is_bulk), NULL, NULL,
	  "write a file for each CPU, for stap-merge" },
	{ 0, "monitor", set_monitor, 0, NULL, "[=SECONDS]", "watch and steer the run on a screen" },
	{ 0, "json", pass_to_loader, 0, NULL, NULL, "write one JSON object a line" },
	{ 0, "timestamps", pass_to_loader, 0, NULL, NULL,
	  "start each row of a table with its time" },
	{ 0, "metrics", set_text, AT(job.metrics), "a port", "[ADDR:]PORT",
	  "serve the globals to Prometheus" },
	{ 0, "metrics-only", pass_to_loader, 0, NULL, "NAME,...", "serve only these globals" },
	{ 0, "metrics-token-file", set_token, 0, NULL, "FILE",
	  "also answer whoever sends this token" },
	{ 0, "metrics-public", set_true, AT(job.metrics_access.is_public), NULL, NULL,
	  "answer whoever can connect" },
	{ 0, "rlimit-as", set_resource_limit, RLIMIT_AS, NULL, "BYTES",
	  "limit the memory of each process" },
	{ 0, "rlimit-cpu", set_resource_limit, RLIMIT_CPU, NULL, "SECONDS", "limit its CPU time" },
	{ 0, "rlimit-fsize", set_resource_limit, RLIMIT_FSIZE, NULL, "BYTES",
	  "limit the size of its files" },
	{ 0, "rlimit-nproc", set_resource_limit, RLIMIT_NPROC, NULL, "N",
	  "limit the number of processes" },
	{ 0, "rlimit-stack", set_resource_limit, RLIMIT_STACK, NULL, "BYTES",
	  "limit the size of their stacks" },

	{ 0, "privilege", only_usual, 0, "stapdev", "[=VALUE]", NULL },
	{ 'P', NULL, ignored, 0, NULL, NULL, NULL },
	{ 0, "prologue-searching", ignored, 0, NULL, "[=VALUE]", NULL },
	{ 0, "check-version", ignored, 0, NULL, NULL, NULL },
	{ 0, "download-debuginfo", ignored, 0, NULL, "[=VALUE]", NULL },
	{ 0, "save-uprobes", ignored, 0, NULL, NULL, NULL },
	{ 0, "use-server-on-error", ignored, 0, NULL, "[=VALUE]", NULL },
	{ 'i', NULL, lacking, 0, NULL, NULL, NULL },
	{ 0, "interactive", lacking, 0, NULL, NULL, NULL },
	{ 0, "language-server", lacking, 0, NULL, NULL, NULL },
	{ 0, "dyninst", lacking, 0, NO_RUNTIMES, NULL, NULL },
	{ 0, "unprivileged", lacking, 0, "only root can trace", NULL, NULL },
	{ 0, "use-server", lacking, 0, NO_SERVERS, "[=VALUE]", NULL },
	{ 0, "list-servers", lacking, 0, NO_SERVERS, "[=VALUE]", NULL },
	{ 0, "trust-servers", lacking, 0, NO_SERVERS, "[=VALUE]", NULL },
	{ 0, "sysenv", lacking, 0, NULL, "VALUE", NULL },
	{ 0, "tmpdir", lacking, 0, "set TMPDIR", "VALUE", NULL },
	{ 0, NULL, NULL, 0, NULL, NULL, NULL },
};
