/* stap-profile's command line. */
#include "commands/profile/profiler.h"
#include "stp_probes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A prime, so that sampling keeps out of step with what runs by the clock. */
#define USUAL_HZ 997
#define MOST_HZ (1000000000 / STP_TIMER_LEAST_NS)

static const char usage[] =
	"Usage: stap-profile [-c COMMAND | -x PID | --cgroup PATH | -a] [OPTIONS]\n"
	"       stap-profile --from FILE | --diff BEFORE AFTER [OPTIONS]\n"
	"Shows where the time goes, with stacks that join kernel and user code.\n"
	"  -c COMMAND       run COMMAND, and profile it until it ends\n"
	"  -x PID           profile a running process; by default, the whole system\n"
	"  -T SECONDS       stop after that long, and not only at Ctrl-C\n"
	"  -F HZ            samples a second on each CPU (997)\n"
	"  -e EVENT,...     sample these events; --list-events names them\n"
	"  --off-cpu        profile the time spent blocked\n"
	"  --format FORMAT  report, folded, svg (a flame graph) or pprof\n"
	"  --lines          show source lines\n"
	"  -o FILE          write there, not to standard output\n"
	"  --save FILE      also keep the profile, for --from and --diff\n"
	"  --vm             run in a throw-away guest\n"
	"  --remote HOST    run on another machine, by ssh\n"
	"'stap-profile --help-all' lists every option; see also 'man stap-profile'.\n"
	"\n"
	"Examples:\n"
	"  stap-profile -T 10\n"
	"  stap-profile -c ./prog --format svg -o prog.svg\n"
	"  stap-profile -x 1234 -T 10 --off-cpu\n";

static struct profiler *of(struct tool *tool)
{
	return (struct profiler *)tool;
}

static bool set_number(struct tool *tool, const char *flag, const char *value, int64_t least,
		       int64_t most, int64_t *number)
{
	of(tool)->sampling_flag = flag;
	return (parse_integer(value, number) && *number >= least && *number <= most) ||
	       complain("%s needs a number from %" PRId64 " to %" PRId64 ", not '%s'", flag, least,
			most, value);
}

static bool set_hz(struct tool *tool, const char *value)
{
	return set_number(tool, "-F", value, 1, MOST_HZ, &of(tool)->hz);
}

static bool set_depth(struct tool *tool, const char *value)
{
	return set_number(tool, "--depth", value, 0, PROFILE_MOST_DEPTH, &of(tool)->depth);
}

static bool set_interval(struct tool *tool, const char *value)
{
	return set_number(tool, "--interval", value, 1, MOST_INTERVAL_MS, &of(tool)->interval_ms);
}

static bool set_counters(struct tool *tool, const char *value)
{
	return set_number(tool, "--counters", value, 1, PROFILE_MOST_EVENTS, &of(tool)->counters);
}

static bool add_events(struct tool *tool, const char *value)
{
	struct profiler *profiler = of(tool);
	struct perf_choice event;

	profiler->sampling_flag = "-e";
	for (char *rest = arena_strdup(tool->job.arena, value); rest;) {
		if (!event_parse(tool->job.arena, strsep(&rest, ","), &event))
			return false;
		vec_each(earlier, &profiler->events)
			if (earlier.type == event.type && earlier.config == event.config)
				return complain("-e names %s twice", event.name);
		if (event_is_clock(&event) && event.period && event.period < STP_TIMER_LEAST_NS)
			return complain(
				"the period of %s is in nanoseconds, and must be %d or more",
				event.name, STP_TIMER_LEAST_NS);
		if (profiler->events.count == PROFILE_MOST_EVENTS)
			return complain("-e takes at most %d events", PROFILE_MOST_EVENTS);
		vec_push(tool->job.arena, &profiler->events, event);
	}
	return true;
}

static bool list_events(struct tool *tool, const char *value)
{
	text_list names = event_names(tool->job.arena);

	(void)value;
	vec_each(name, &names)
		puts(name);
	exit(0);
}

static bool set_format(struct tool *tool, const char *value)
{
	static const char *const names[] = { [FORMAT_REPORT] = "report",
					     [FORMAT_FOLDED] = "folded",
					     [FORMAT_SVG] = "svg",
					     [FORMAT_PPROF] = "pprof" };

	for (of(tool)->format = 0; of(tool)->format < ARRAY_SIZE(names); of(tool)->format++)
		if (same_text(value, names[of(tool)->format]))
			return true;
	return complain("--format needs report, folded, svg or pprof, not '%s'", value);
}

static bool set_threshold(struct tool *tool, const char *value)
{
	char *end;
	double percent = of(tool)->threshold = strtod(value, &end);

	return (end != value && !*end && percent >= 0 && percent <= 100) ||
	       complain("--threshold needs a percentage from 0 to 100, not '%s'", value);
}

/* Defines set_FIELD(), for a flag that needs no checks.  `flag` is NULL unless it is for sampling.
 */
#define SETTER(field, setting, flag)                                                               \
	static bool set_##field(struct tool *tool, const char *value)                              \
	{                                                                                          \
		const char *name = (flag);                                                         \
		(void)value;                                                                       \
		of(tool)->field = (setting);                                                       \
		of(tool)->sampling_flag = name ?: of(tool)->sampling_flag;                         \
		return true;                                                                       \
	}

SETTER(all, true, "-a")
SETTER(by_timer, true, "--timer")
SETTER(off_cpu, true, "--off-cpu")
SETTER(starts_paused, true, "--paused")
SETTER(keeps_idle, true, "--idle")
SETTER(by_thread, true, "--threads")
SETTER(control, value, "--control")
SETTER(with_lines, true, NULL)
SETTER(diff, true, NULL)
SETTER(from, value, NULL)
SETTER(save, value, NULL)
SETTER(output, value, NULL)

static const struct tool_flag flags[] = {
	{ 'a', "all", NULL, "profile the whole system, as is the default", set_all, false },
	{ 'e', "event", "NAME[:N],...", "sample these; each Nth, if not by -F", add_events, false },
	{ 0, "list-events", NULL, "show the names that -e takes", list_events, false },
	{ 'F', "frequency", "HZ", "samples a second on each CPU (997)", set_hz, false },
	{ 0, "timer", NULL, "sample by timer, not by a hardware counter", set_by_timer, false },
	{ 0, "off-cpu", NULL, "profile the time spent blocked", set_off_cpu, false },
	{ 0, "idle", NULL, "keep idle time", set_keeps_idle, false },
	{ 0, "threads", NULL, "split by the names of threads", set_by_thread, false },
	{ 0, "depth", "N", "frames in a stack (256); 0 takes no stacks", set_depth, false },
	{ 0, "interval", "MS", "of an event's turn on the counters (4)", set_interval, false },
	{ 0, "counters", "N", "run at most N events at a time", set_counters, false },
	{ 0, "paused", NULL, "start paused; SIGUSR1 resumes and pauses", set_starts_paused, false },
	{ 0, "control", "FIFO", "take pause, resume, depth N, interval MS", set_control, false },
	{ 0, "format", "report|folded|svg|pprof", "what to write (report)", set_format, false },
	{ 'o', "output", "FILE", "write there, not to standard output", set_output, true },
	{ 0, "lines", NULL, "show source lines", set_with_lines, false },
	{ 0, "threshold", "PERCENT", "leave smaller rows out (0.5)", set_threshold, false },
	{ 0, "save", "FILE", "also keep the profile", set_save, true },
	{ 0, "from", "FILE", "show a profile that was kept", set_from, false },
	{ 0, "diff", NULL, "compare two profiles that were kept", set_diff, false },
	{ 0, NULL, NULL, NULL, NULL, false },
};

static bool check_reading(const struct profiler *profiler)
{
	const struct tool *tool = &profiler->tool;
	const char *flag = tool->run.command		  ? "-c"
			   : tool->run.target		  ? "-x"
			   : tool->run.cgroup		  ? "--cgroup"
			   : tool->run.seconds		  ? "-T"
			   : tool->job.vm.wanted	  ? "--vm"
			   : tool->job.remote.hosts.count ? "--remote"
							  : profiler->sampling_flag;

	if (flag)
		return complain("%s is for taking a profile, so it cannot go with %s", flag,
				profiler->diff ? "--diff" : "--from");
	if (!profiler->diff)
		return true;
	if (tool->operands.count != 2 || profiler->from || profiler->save)
		return complain("--diff needs two saved profiles, and neither --from nor --save");
	return profiler->format != FORMAT_PPROF ||
	       complain("--diff gives a report, folded or svg; for pprof, write each profile with "
			"--from and give both to pprof -diff_base");
}

static bool check_hosts(struct profiler *profiler)
{
	struct remote_options *remote = &profiler->tool.job.remote;
	bool is_document = profiler->format == FORMAT_SVG || profiler->format == FORMAT_PPROF;

	if (profiler->control && remote->hosts.count)
		return complain("a FIFO does not reach other machines, so --control cannot go with "
				"--remote; pause and resume with SIGUSR1");
	if (is_document && !profiler->output &&
	    (remote->hosts.count > 1 || (remote->hosts.count && remote->prefix)))
		return complain("each host's svg or pprof needs a file to itself; give -o FILE");
	profiler->tool.name = "stap-profile";
	remote->keeps_together = !profiler->output;
	remote->has_headings = !profiler->output && profiler->format == FORMAT_REPORT;
	return true;
}

static bool check_sampling(struct profiler *profiler)
{
	struct tool *tool = &profiler->tool;
	bool has_target = tool->run.command || tool->run.target || tool->run.cgroup;

	if (profiler->all && has_target)
		return complain("-a profiles everything, so it cannot go with -c, -x or --cgroup; "
				"end it with -T or Ctrl-C");
	if (profiler->off_cpu + profiler->by_timer + (profiler->events.count > 0) > 1)
		return complain("-e, --timer and --off-cpu each say what to sample; give only one");
	if (profiler->control && tool->job.vm.wanted)
		return complain("a FIFO does not reach into a guest, so --control cannot go with "
				"--vm; pause and resume with SIGUSR1");
	if (!check_hosts(profiler))
		return false;
	profiler->all = !has_target;
	return profiler->off_cpu || profiler->events.count ||
	       add_events(tool, profiler->by_timer ? "cpu-clock" : "cycles");
}

bool profiler_read_flags(struct profiler *profiler, struct arena *arena, int argc, char **argv)
{
	struct tool *tool = &profiler->tool;

	*profiler = (struct profiler){
		.hz = USUAL_HZ, .depth = 256, .interval_ms = 4, .threshold = 0.5
	};
	tool_open(tool, arena, usage, flags);
	if (!tool_read_flags(tool, argc, argv))
		return false;
	if (tool->operands.count && !profiler->diff)
		return complain("'%s' is not an option; give a command with -c, or a saved profile "
				"with --from",
				tool->operands.items[0]);
	return profiler->from || profiler->diff ? check_reading(profiler)
						: check_sampling(profiler);
}
