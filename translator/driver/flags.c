#include "translator/driver/flags.h"

#include "common/files.h"
#include "common/module_image.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define DIGITS "0123456789"

static const char *spelling(const struct options *o, const struct flag *flag)
{
	return flag->letter ? arena_printf(o->job.arena, "-%c", flag->letter)
			    : arena_printf(o->job.arena, "--%s", flag->name);
}

static bool refuse(const struct options *o, const struct flag *flag, const char *value,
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

static bool set_true(struct options *o, const struct flag *flag, const char *value)
{
	(void)value;
	*(bool *)((char *)o + flag->number) = true;
	return true;
}

static bool set_text(struct options *o, const struct flag *flag, const char *value)
{
	*(const char **)((char *)o + flag->number) = value;
	return *value || refuse(o, flag, value, flag->note);
}

static bool add_text(struct options *o, const struct flag *flag, const char *value)
{
	vec_push(o->job.arena, (text_list *)((char *)o + flag->number), value);
	return true;
}

static bool add_setting(struct options *o, const struct flag *flag, const char *value)
{
	size_t length = name_length(value);

	return length && value[length] == '=' ? add_text(o, flag, value)
					      : refuse(o, flag, value, "NAME=VALUE");
}

static bool add_define(struct options *o, const struct flag *flag, const char *value)
{
	size_t length = name_length(value);

	if (!length || !strchr("=(", value[length]) || strpbrk(value, "\r\n"))
		return refuse(o, flag, value, "NAME or NAME=VALUE, on one line");
	return add_text(o, flag, value);
}

static bool set_action(struct options *o, const struct flag *flag, const char *value)
{
	(void)value;
	o->action = (enum action)flag->number;
	return true;
}

static bool set_query(struct options *o, const struct flag *flag, const char *value)
{
	if (o->job.query != QUERY_NONE)
		return complain("only one of -l, -L and the --dump options can be given");
	o->job.query = (enum query)flag->number;
	o->point = value;
	return true;
}

static bool set_script(struct options *o, const struct flag *flag, const char *value)
{
	(void)flag;
	if (o->script_text)
		return complain("-e can be given only once; add more script with -E");
	o->script_text = value;
	return true;
}

static bool set_example(struct options *o, const struct flag *flag, const char *value)
{
	(void)flag;
	o->example = true;
	if (value)
		vec_push(o->job.arena, &o->operands, value);
	return true;
}

static bool set_last_pass(struct options *o, const struct flag *flag, const char *value)
{
	int64_t pass;

	if (!read_count(value, PASS_PARSE, PASS_RUN, &pass))
		return refuse(o, flag, value, "a pass from 1 to 5");
	o->job.last_pass = (enum pass)pass;
	return true;
}

static bool add_verbosity(struct options *o, const struct flag *flag, const char *value)
{
	const char *steps = value ? value : "11111";

	if (!*steps || strlen(steps) > PASS_RUN || steps[strspn(steps, DIGITS)])
		return refuse(o, flag, steps, "a digit for each of up to five passes");
	for (size_t i = 0; steps[i]; i++)
		o->job.verbosity[PASS_PARSE + i] += steps[i] - '0';
	return true;
}

static bool set_target(struct options *o, const struct flag *flag, const char *value)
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

static bool set_timeout(struct options *o, const struct flag *flag, const char *value)
{
	char *end;
	double seconds = strtod(value, &end);

	if (*end || value[strspn(value, DIGITS ".")] || seconds <= 0)
		return refuse(o, flag, value, "a number of seconds above 0");
	return add_loader_flag(o, 'T', value);
}

/* Megabytes, or kilobytes with a K.  staprun knows the largest that it can take. */
static bool is_size(const char *text)
{
	const char *unit = text + strspn(text, DIGITS);

	return text[0] >= '1' && text[0] <= '9' && (!*unit || strcasecmp(unit, "k") == 0);
}

static bool set_buffer_size(struct options *o, const struct flag *flag, const char *value)
{
	return is_size(value) ? add_loader_flag(o, 'b', value)
			      : refuse(o, flag, value, "a number of megabytes above 0");
}

static bool set_rotation(struct options *o, const struct flag *flag, const char *value)
{
	char *files = arena_strdup(o->job.arena, value);
	const char *size = strsep(&files, ",");
	int64_t count;

	if (!is_size(size) || (files && !read_count(files, 1, INT32_MAX, &count)))
		return refuse(o, flag, value, "MEGABYTES or MEGABYTES,FILES");
	return add_loader_flag(o, 'S', value);
}

static bool set_module_name(struct options *o, const struct flag *flag, const char *value)
{
	size_t length = strlen(value) - (ends_with(value, ".ko") ? strlen(".ko") : 0);
	const char *name = arena_strndup(o->job.arena, value, length);
	const char *rest = name + strspn(name, DIGITS);

	o->job.module_name = name;
	if (length == 0 || length > MODULE_NAME_MOST || rest[name_length(rest)])
		return refuse(o, flag, value, "a name of 1 to 55 letters, digits and underscores");
	return true;
}

static bool set_compatible(struct options *o, const struct flag *flag, const char *value)
{
	o->job.settings.compatible = value;
	return (isdigit((unsigned char)value[0]) && !value[strspn(value, DIGITS ".")]) ||
	       refuse(o, flag, value, "a SystemTap version such as 4.8");
}

static bool set_colour(struct options *o, const struct flag *flag, const char *value)
{
	if (value && !same_text(value, "always") && !same_text(value, "never") &&
	    !same_text(value, "auto"))
		return refuse(o, flag, value, "always, never or auto");
	o->job.colour =
		same_text(value, "auto") ? isatty(STDERR_FILENO) : !same_text(value, "never");
	return true;
}

static bool set_signing(struct options *o, const struct flag *flag, const char *value)
{
	struct build_options *build = &o->job.build;

	(void)flag;
	if (!value || !*value)
		return complain("--sign-module needs your key and its certificate: "
				"--sign-module=KEY,CERT, or one PEM file that holds both");
	char *certificate = arena_strdup(o->job.arena, value);

	build->signing_key = file_exists(value) ? value : strsep(&certificate, ",");
	build->certificate = certificate ? certificate : build->signing_key;
	if (!starts_with(build->signing_key, "pkcs11:") && access(build->signing_key, R_OK) != 0)
		return complain("cannot read the signing key %s: %m", build->signing_key);
	return access(build->certificate, R_OK) == 0 ||
	       complain("cannot read the certificate %s: %m", build->certificate);
}

static bool set_resource_limit(struct options *o, const struct flag *flag, const char *value)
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

/* The rest are SystemTap's.  One that changes what a run does is an error. */
static bool lacking(struct options *o, const struct flag *flag, const char *value)
{
	(void)value;
	return complain("%s is a SystemTap option that spile lacks%s%s", spelling(o, flag),
			flag->note ? "; " : "", flag->note ? flag->note : "");
}

static bool ignored(struct options *o, const struct flag *flag, const char *value)
{
	(void)value;
	if (!o->job.hide_warnings)
		caution("%s is a SystemTap option that spile lacks; going on without it",
			spelling(o, flag));
	return true;
}

/* `note` is the one value that spile has. */
static bool only_usual(struct options *o, const struct flag *flag, const char *value)
{
	return !value || same_text(value, flag->note) ||
	       complain("%s %s is a SystemTap option that spile lacks; only %s is supported",
			spelling(o, flag), value, flag->note);
}

#define AT(field) offsetof(struct options, field)
#define NONE no_argument
#define VALUE required_argument
#define MAYBE optional_argument
#define NO_SERVERS "build with -p4 -r RELEASE, and copy the module"
#define NO_RUNTIMES "scripts run as kernel modules"

const struct flag flags[] = {
	{ 'h', "help", NONE, set_action, ACTION_HELP, NULL },
	{ 'V', "version", NONE, set_action, ACTION_VERSION, NULL },
	{ 0, "prepare", NONE, set_action, ACTION_PREPARE, NULL },
	{ 0, "clean-cache", NONE, set_action, ACTION_CLEAN_CACHE, NULL },
	{ 0, "doctor", NONE, set_action, ACTION_DOCTOR, NULL },

	{ 'e', "script", VALUE, set_script, 0, NULL },
	{ 'E', "extra-script", VALUE, add_text, AT(job.extra_scripts), NULL },
	{ 0, "example", MAYBE, set_example, 0, NULL },
	{ 'l', "list", VALUE, set_query, QUERY_POINTS, NULL },
	{ 'L', "list-variables", VALUE, set_query, QUERY_VARIABLES, NULL },
	{ 0, "dump-probe-types", NONE, set_query, QUERY_PROBE_TYPES, NULL },
	{ 0, "dump-probe-aliases", NONE, set_query, QUERY_ALIASES, NULL },
	{ 0, "dump-functions", NONE, set_query, QUERY_FUNCTIONS, NULL },

	{ 'p', "pass", VALUE, set_last_pass, 0, NULL },
	{ 'v', "verbose", NONE, add_verbosity, 0, NULL },
	{ 0, "vp", VALUE, add_verbosity, 0, NULL },
	{ 'w', "no-warnings", NONE, set_true, AT(job.hide_warnings), NULL },
	{ 'W', "warnings-as-errors", NONE, set_true, AT(job.warnings_are_errors), NULL },
	{ 0, "color", MAYBE, set_colour, 0, NULL },
	{ 0, "colour", MAYBE, set_colour, 0, NULL },
	{ 'k', "keep", NONE, set_true, AT(job.keep_files), NULL },

	{ 'g', "guru", NONE, set_true, AT(job.settings.guru), NULL },
	{ 'u', "unoptimized", NONE, set_true, AT(job.settings.unoptimised), NULL },
	{ 't', "timing", NONE, set_true, AT(job.settings.timing), NULL },
	{ 'I', "include", VALUE, add_text, AT(job.settings.tapset_folders), NULL },
	{ 'D', "define", VALUE, add_define, AT(job.settings.defines), NULL },
	{ 'G', "global", VALUE, add_setting, AT(job.settings.assignments), NULL },
	{ 'd', "symbols", VALUE, add_text, AT(job.settings.symbol_objects), NULL },
	{ 0, "ldd", NONE, set_true, AT(job.settings.with_libraries), NULL },
	{ 0, "all-modules", NONE, set_true, AT(job.settings.all_modules), NULL },
	{ 0, "compatible", VALUE, set_compatible, 0, NULL },
	{ 0, "skip-badvars", NONE, set_true, AT(job.settings.skip_bad_variables), NULL },
	{ 0, "suppress-handler-errors", NONE, set_true, AT(job.settings.suppress_handler_errors),
	  NULL },
	{ 0, "suppress-time-limits", NONE, set_true, AT(job.settings.suppress_time_limits), NULL },
	{ 0, "no-global-var-display", NONE, set_true, AT(job.settings.hide_unread_globals), NULL },

	{ 'r', "release", VALUE, set_text, AT(job.release), "a kernel release or build tree" },
	{ 'm', "module", VALUE, set_module_name, 0, NULL },
	{ 'R', "runtime-dir", VALUE, set_text, AT(job.build.runtime_folder), "a folder" },
	{ 'B', "make-setting", VALUE, add_setting, AT(job.build.make_settings), NULL },
	{ 0, "modinfo", VALUE, add_setting, AT(job.build.module_info), NULL },
	{ 0, "kbuild", NONE, set_true, AT(job.build.plain_kbuild), NULL },
	{ 0, "sign-module", MAYBE, set_signing, 0, NULL },
	{ 0, "disable-cache", NONE, set_true, AT(job.disable_cache), NULL },
	{ 0, "poison-cache", NONE, set_true, AT(job.build.poison_cache), NULL },

	{ 'c', "command", VALUE, set_text, AT(job.settings.command), "a command" },
	{ 'x', "pid", VALUE, set_target, 0, NULL },
	{ 0, "cgroup", VALUE, set_text, AT(job.settings.cgroup), "the path of a cgroup" },
	{ 'o', "output", VALUE, set_text, AT(job.output), "a file's name" },
	{ 'T', "timeout", VALUE, set_timeout, 0, NULL },
	{ 's', "buffer-size", VALUE, set_buffer_size, 0, NULL },
	{ 'S', "rotate", VALUE, set_rotation, 0, NULL },
	{ 0, "rlimit-as", VALUE, set_resource_limit, RLIMIT_AS, NULL },
	{ 0, "rlimit-cpu", VALUE, set_resource_limit, RLIMIT_CPU, NULL },
	{ 0, "rlimit-fsize", VALUE, set_resource_limit, RLIMIT_FSIZE, NULL },
	{ 0, "rlimit-nproc", VALUE, set_resource_limit, RLIMIT_NPROC, NULL },
	{ 0, "rlimit-stack", VALUE, set_resource_limit, RLIMIT_STACK, NULL },

	{ 'a', NULL, VALUE, only_usual, 0, "x86_64" },
	{ 0, "runtime", VALUE, only_usual, 0, "kernel" },
	{ 0, "privilege", MAYBE, only_usual, 0, "stapdev" },
	{ 'P', NULL, NONE, ignored, 0, NULL },
	{ 0, "prologue-searching", MAYBE, ignored, 0, NULL },
	{ 0, "check-version", NONE, ignored, 0, NULL },
	{ 0, "download-debuginfo", MAYBE, ignored, 0, NULL },
	{ 0, "save-uprobes", NONE, ignored, 0, NULL },
	{ 0, "use-server-on-error", MAYBE, ignored, 0, NULL },
	{ 'b', NULL, NONE, lacking, 0, "output is always buffered for each CPU, and merged" },
	{ 'F', NULL, NONE, lacking, 0, "run stap in the background, with -o and -S" },
	{ 'i', NULL, NONE, lacking, 0, NULL },
	{ 0, "interactive", NONE, lacking, 0, NULL },
	{ 0, "monitor", MAYBE, lacking, 0, NULL },
	{ 0, "language-server", NONE, lacking, 0, NULL },
	{ 0, "bpf", NONE, lacking, 0, NO_RUNTIMES },
	{ 0, "dyninst", NONE, lacking, 0, NO_RUNTIMES },
	{ 0, "unprivileged", NONE, lacking, 0, "only root can trace" },
	{ 0, "use-server", MAYBE, lacking, 0, NO_SERVERS },
	{ 0, "list-servers", MAYBE, lacking, 0, NO_SERVERS },
	{ 0, "trust-servers", MAYBE, lacking, 0, NO_SERVERS },
	{ 0, "remote", VALUE, lacking, 0, NO_SERVERS },
	{ 0, "remote-prefix", NONE, lacking, 0, NO_SERVERS },
	{ 0, "sysroot", VALUE, lacking, 0, NULL },
	{ 0, "sysenv", VALUE, lacking, 0, NULL },
	{ 0, "target-namespaces", VALUE, lacking, 0, NULL },
	{ 0, "tmpdir", VALUE, lacking, 0, "set TMPDIR" },
	{ 0, NULL, NONE, NULL, 0, NULL },
};
