/* stap-record: writes events to a trace.  This file reads the flags, and makes a script of them. */
#include "commands/record/folder.h"
#include "commands/record/recorder.h"
#include "commands/tool/tool.h"
#include "common/files/inputs.h"
#include "loader/services/remote_id.h"
#include "translator/expand/events.h"
#include "translator/syntax/syntax.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_SNAPSHOT (16 << 20)
#define LEAST_SIZE (16 << 10)

/* How a guest or a host learns what the user calls the folder. */
#define SHOWN_FOLDER "SPILE_RECORD_FOLDER"

static const char usage[] =
	"Usage: stap-record -e POINT[,POINT...] [OPTIONS] -o FOLDER\n"
	"       stap-record -s SCRIPT [OPTIONS] -o FOLDER [ARGUMENTS]\n"
	"Records events in the Common Trace Format, which 'babeltrace2 FOLDER' prints.\n"
	"  -e POINTS            record each hit of these probe points\n"
	"  -s FILE              record the @event()s of a script\n"
	"  -o FOLDER            where the trace goes; -f replaces one that is there\n"
	"  -c COMMAND, -x PID   record only that command, or that process\n"
	"  -T SECONDS           stop after that long\n"
	"  --context FIELD,...  add tid, procname and so on to each event\n"
	"  --filter EXPRESSION  record only the hits where it holds\n"
	"  --format perfetto    write for Perfetto instead\n"
	"  --lttng              use LTTng's names and fields\n"
	"  -S SIZE[,FILES]      split the files, and keep the newest\n"
	"  --snapshot           keep events in memory until SIGUSR2 or a --trigger\n"
	"  --vm                 run in a throw-away guest\n"
	"  --remote HOST        run on another machine, by ssh\n"
	"'stap-record --help-all' lists every option; see also 'man stap-record'.\n"
	"\n"
	"Examples:\n"
	"  stap-record -e syscall.read --context prio,procname -c 'ls /' -o reads\n"
	"  stap-record -e 'kernel.trace(\"sched_*\"), syscall.*' --lttng -T 5 -o all\n";

struct front {
	struct tool tool;
	struct recorder_options output;
	struct recording recording;
	text_list points, filters;
	const char *script_path, *trigger;
	bool whole_system, has_trigger_limit;
};

static struct front *front_of(struct tool *tool)
{
	return (struct front *)tool;
}

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t\n")];
}

static bool add_points(struct tool *tool, const char *value)
{
	vec_push(tool->job.arena, &front_of(tool)->points, value);
	return !is_blank(value) || complain("-e needs a probe point, such as syscall.read");
}

static bool set_script(struct tool *tool, const char *value)
{
	if (front_of(tool)->script_path)
		return complain("-s can be given only once");
	front_of(tool)->script_path = value;
	return true;
}

static bool refuse_context(struct arena *arena, const char *name, const char *fault)
{
	text_list names = { 0 };

	for (const struct context_field *field = context_fields; field->name; field++)
		vec_push(arena, &names, field->name);
	return complain("the context field '%s' is %s; the valid ones are %s", name, fault,
			text_list_join(arena, &names, ", "));
}

static bool add_context(struct tool *tool, const char *value)
{
	struct arena *arena = tool->job.arena;
	text_list *context = &front_of(tool)->recording.context;

	for (char *rest = arena_strdup(arena, value), *name; (name = strsep(&rest, ","));) {
		name += strspn(name, " ");
		if (!context_field_named(name))
			return refuse_context(arena, name, "unknown");
		if (text_list_has(context, name))
			return refuse_context(arena, name, "named twice");
		vec_push(arena, context, name);
	}
	return true;
}

static bool add_filter(struct tool *tool, const char *value)
{
	vec_push(tool->job.arena, &front_of(tool)->filters, value);
	return !is_blank(value) || complain("--filter needs an expression, such as 'fd == 3'");
}

static bool set_folder(struct tool *tool, const char *value)
{
	front_of(tool)->output.folder = value;
	return *value || complain("-o needs the name of a folder");
}

static bool set_format(struct tool *tool, const char *value)
{
	front_of(tool)->output.as_perfetto = same_text(value, "perfetto");
	return same_text(value, "ctf") || same_text(value, "perfetto") ||
	       complain("--format takes ctf or perfetto, not '%s'", value);
}

static bool read_count(const char *text, uint32_t least, uint32_t *count)
{
	int64_t number = 0;
	bool valid = parse_integer(text, &number) && number >= least && number <= INT32_MAX;

	*count = number;
	return valid;
}

static bool set_rotation(struct tool *tool, const char *value)
{
	struct recorder_options *output = &front_of(tool)->output;
	char *files = arena_strdup(tool->job.arena, value);
	const char *size = strsep(&files, ",");

	return (tool_parse_size(size, &output->file_size) && output->file_size >= LEAST_SIZE &&
		(!files || read_count(files, 1, &output->file_count))) ||
	       complain(
		       "--rotate takes SIZE or SIZE,FILES with a size of 16K or more, as in 64M,4; "
		       "not '%s'",
		       value);
}

static bool set_snapshot(struct tool *tool, const char *value)
{
	struct recorder_options *output = &front_of(tool)->output;

	if (!value) {
		output->snapshot_size = output->snapshot_size ?: USUAL_SNAPSHOT;
		return true;
	}
	return (tool_parse_size(value, &output->snapshot_size) &&
		output->snapshot_size >= LEAST_SIZE) ||
	       complain("--snapshot-size takes a size of 16K or more, such as 64M, not '%s'",
			value);
}

static bool set_trigger(struct tool *tool, const char *value)
{
	if (front_of(tool)->trigger || is_blank(value))
		return complain("--trigger takes one expression; join several with ||");
	front_of(tool)->trigger = value;
	return set_snapshot(tool, NULL);
}

static bool set_trigger_limit(struct tool *tool, const char *value)
{
	front_of(tool)->has_trigger_limit = true;
	return read_count(value, 0, &front_of(tool)->output.most_triggers) ||
	       complain("--triggers takes a number, or 0 for no limit, not '%s'", value);
}

#define SWITCH(function, member)                                                                   \
	static bool function(struct tool *tool, const char *value)                                 \
	{                                                                                          \
		(void)value;                                                                       \
		front_of(tool)->member = true;                                                     \
		return true;                                                                       \
	}

SWITCH(set_whole_system, whole_system)
SWITCH(set_force, output.may_replace)
SWITCH(set_lttng, recording.lttng_names)
SWITCH(set_spelling, recording.spells_out)
SWITCH(set_guru, tool.job.settings.guru)

static const struct tool_flag flags[] = {
	{ 'e', "event", "POINTS", "record each hit of these probe points", add_points, false },
	{ 's', "script", "FILE", "record the @event()s of a script", set_script, false },
	{ 'o', "output", "FOLDER", "where the trace goes", set_folder, true },
	{ 'f', "force", NULL, "replace a trace that is there", set_force, false },
	{ 0, "context", "FIELD,...", "add tid, procname and so on to events", add_context, false },
	{ 0, "filter", "EXPRESSION", "record only the hits where it holds", add_filter, false },
	{ 'a', "all", NULL, "record every task, even with -c or -x", set_whole_system, false },
	{ 0, "lttng", NULL, "use LTTng's names and fields", set_lttng, false },
	{ 0, "decode", NULL, "also record argstr, flags_str and so on", set_spelling, false },
	{ 0, "format", "ctf|perfetto", "the trace's format (ctf)", set_format, false },
	{ 'S', "rotate", "SIZE[,FILES]", "split files, and keep the newest", set_rotation, false },
	{ 0, "snapshot", NULL, "keep events in memory until SIGUSR2", set_snapshot, false },
	{ 0, "snapshot-size", "SIZE", "keep that much (16M)", set_snapshot, false },
	{ 0, "trigger", "EXPRESSION", "take a snapshot when it holds", set_trigger, false },
	{ 0, "triggers", "N", "end after N triggers (1)", set_trigger_limit, false },
	{ 'g', "guru", NULL, "allow embedded C, as for stap", set_guru, false },
	{ 0, NULL, NULL, NULL, NULL, false },
};

static bool check_folders(const struct front *front)
{
	const struct job *job = &front->tool.job;
	const struct remote_output output = { .path = front->output.folder, .is_folder = true };

	for (uint32_t i = 0; i < job->remote.hosts.count; i++)
		if (!folder_check(remote_output_path(job->arena, &job->remote, &output, i),
				  front->output.may_replace))
			return false;
	return job->remote.hosts.count || folder_check(output.path, front->output.may_replace);
}

static bool agree(const struct front *front)
{
	const struct tool *tool = &front->tool;

	if (!front->points.count && !front->script_path && !tool->module)
		return complain("name the events with -e POINT or -s SCRIPT; see 'stap-record "
				"--help'");
	if (tool->operands.count && !front->script_path)
		return complain("'%s' is not an option; put a command after -c, in quotes",
				tool->operands.items[0]);
	if ((front->filters.count || front->trigger) && !front->points.count && !tool->module)
		return complain("--filter and --trigger apply to the points of -e; in a script, "
				"use if and switch_file()");
	if (front->has_trigger_limit && !front->output.snapshot_size)
		return complain("--triggers counts snapshots, so it needs --trigger or --snapshot");
	if (tool->job.last_pass != PASS_RUN)
		return true;
	if (!front->output.folder)
		return complain("name a folder for the trace with -o");
	return check_folders(front);
}

/* Each piece of the user's has a line to itself, for the sake of error messages. */
static const char *script_for_points(const struct front *front)
{
	struct arena *arena = front->tool.job.arena;
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "probe\n%s\n{\n", text_list_join(arena, &front->points, "\n,\n"));
	vec_each(filter, &front->filters)
		buffer_printf(&text, "if (\n%s\n)\n", filter);
	buffer_add_text(&text, "@event($$vars)\n");
	if (front->trigger)
		buffer_printf(&text, "if (\n%s\n)\nswitch_file()\n", front->trigger);
	buffer_add_text(&text, "}\n");
	return arena_strdup(arena, buffer_text(&text));
}

static bool sets_error_limit(const struct settings *settings)
{
	vec_each(define, &settings->defines)
		if (starts_with(define, "MAXERRORS"))
			return true;
	return false;
}

/* NULL if the user's script cannot be read. */
static const char *prepare_job(struct front *front)
{
	static const char *const for_tracks[] = { "pid", "tid", "procname" };
	struct job *job = &front->tool.job;
	struct recording *recording = &front->recording;
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; front->output.as_perfetto && i < ARRAY_SIZE(for_tracks); i++)
		if (!text_list_has(&recording->context, for_tracks[i]))
			vec_push(job->arena, &recording->context, for_tracks[i]);
	recording->follows_target = front->points.count && !front->whole_system &&
				    (job->settings.command || job->settings.target_pid);
	job->settings.recording = recording;
	job->settings.arguments = front->tool.operands;
	if (!front->script_path) {
		/* One unreadable value should not end a long recording. */
		job->settings.suppress_handler_errors = !sets_error_limit(&job->settings);
		job->script_name = "<options>";
		return script_for_points(front);
	}
	if (!read_text_input(front->script_path, SYNTAX_MOST_FILE, &text)) {
		complain("cannot read the script %s: %s", front->script_path, input_fault());
		return NULL;
	}
	job->script_name = front->script_path;
	recording->points_script = 1;
	if (front->points.count)
		vec_push(job->arena, &job->extra_scripts, script_for_points(front));
	return arena_strdup(job->arena, buffer_text(&text));
}

static int record(struct front *front)
{
	struct tool *tool = &front->tool;
	struct recorder_options *output = &front->output;
	const char *script = tool->module ? "" : prepare_job(front);
	struct recorder recorder;

	if (front->trigger && !front->has_trigger_limit)
		output->most_triggers = 1;
	output->shown_folder = arena_strdup(tool->job.arena,
					    getenv(SHOWN_FOLDER) ?: output->folder ?: "");
	output->is_relayed = getenv(REMOTE_HOST_VARIABLE);
	if (tool->job.vm.wanted)
		setenv(SHOWN_FOLDER, output->shown_folder, 1);
	else
		unsetenv(SHOWN_FOLDER);
	return script ? tool_run(tool, script, recorder_init(&recorder, output)) : 1;
}

int main(int argc, char **argv)
{
	struct arena arena = { 0 };
	struct front front = { 0 };

	tool_open(&front.tool, &arena, usage, flags);
	front.tool.name = "stap-record";
	front.tool.output_kind = (struct remote_output){ .is_folder = true,
							 .shown_in = SHOWN_FOLDER,
							 .clear = folder_clear };

	int status = tool_read_flags(&front.tool, argc, argv) && agree(&front) ? record(&front) : 1;

	arena_free(&arena);
	return status;
}
