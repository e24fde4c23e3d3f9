/* A run: the script that takes samples, and the sink that reads them.
 *
 * The module may be built on another machine than it runs on.  So where the timer may stand in for
 * cycles the script has a probe for both, and one is left out at the start. */
#include "common/system/containers.h"
#include "commands/profile/profiler.h"
#include "loader/session/report.h"
#include "stp_out.h"

#include <errno.h>
#include <stdio.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* A thread that is off its CPU. */
struct wait {
	uint64_t since; /* 0 while it runs */
	uint32_t stack;
};

struct sampling {
	struct record_sink sink;
	struct profiler *profiler;
	struct profile *profile;
	struct session *session;
	struct collector collector;
	struct steering steering;
	struct perf_choice timer;
	bool uses_timer, has_sampled;
	uint64_t ended_at;
	struct stp_perf_times times[STP_PERF_MASK_SITES];

	/* For the reader's thread */
	struct arena arena;
	struct key_set threads;
	VEC(struct wait) waits; /* of each thread */
	uint64_t gap_at;
};

static bool has_standby_timer(const struct profiler *profiler)
{
	return profiler->events.count == 1 && event_is_cycles(&profiler->events.items[0]) &&
	       !profiler->events.items[0].period;
}

static int64_t rate_of(const struct profiler *profiler, const struct perf_choice *event)
{
	return event->period ?: -profiler->hz;
}

static void add_point(struct buffer *script, const struct profiler *profiler,
		      const struct perf_choice *event)
{
	buffer_printf(script, "%s perf.type(%u).config(%#" PRIx64 ")",
		      script->length ? "," : "probe", event->type, event->config);
	if (event->pmu)
		buffer_printf(script, ".pmu(\"%s\")", event->pmu);
	buffer_printf(script, ".%s(%" PRId64 ")", event->period ? "sample" : "hz",
		      event->period ?: profiler->hz);
}

static void write_script(const struct sampling *s, struct buffer *script)
{
	struct profiler *profiler = s->profiler;
	struct settings *settings = &profiler->tool.job.settings;

	/* The depth is set at run time, and a skipped sample is counted as lost. */
	vec_push(profiler->tool.job.arena, &settings->defines,
		 arena_printf(profiler->tool.job.arena, "MAXBACKTRACE=%d", PROFILE_MOST_DEPTH));
	vec_push(profiler->tool.job.arena, &settings->defines, "MAXSKIPPED=1000000000000");
	if (profiler->off_cpu) {
		buffer_printf(script,
			      "probe kernel.trace(\"sched_switch\") { _profile_switch%s($preempt, "
			      "$next) }\n",
			      settings->cgroup ? "_in_cgroup" : "");
		settings->cgroup = NULL;
		settings->guru = true;
		return;
	}
	vec_each(event, &profiler->events)
		add_point(script, profiler, &event);
	if (has_standby_timer(profiler))
		add_point(script, profiler, &s->timer);
	buffer_add_text(script, " { _profile_sample() }\n");
}

static void add_note(struct sampling *s, const char *text)
{
	vec_push(&s->profile->arena, &s->profile->notes, profile_text(s->profile, text));
}

static bool open_sink(struct record_sink *sink, struct session *session)
{
	struct sampling *s = (struct sampling *)sink;
	const struct profiler *profiler = s->profiler;
	text_list parts = program_entries(&session->program, "uses");

	if (!text_list_has(&parts, "sampler") || text_list_has(&parts, "perf") == profiler->off_cpu)
		return complain("%s was not built by stap-profile -p4 with these flags",
				session->program.path);
	s->uses_timer = has_standby_timer(profiler) && !event_is_available(profiler->events.items);
	vec_each(event, &profiler->events)
		if (!s->uses_timer && event_needs_counter(&event) && !event_is_available(&event))
			return complain("this machine cannot sample %s (%m); most virtual machines "
					"have no hardware counters, but --timer works everywhere",
					event.name);
	s->session = s->steering.session = session;
	s->steering.profiler = profiler;
	if (!steering_open(&s->steering))
		return false;
	session->symboliser = s->collector.symboliser = symboliser_new();
	s->collector.wants_kernel_lines = profiler->with_lines;
	s->collector.wants_user_lines =
		profiler->with_lines || profiler->save || profiler->format == FORMAT_PPROF;
	return true;
}

static bool choose_events(struct sampling *s)
{
	const struct profiler *profiler = s->profiler;
	struct stp_perf_request request = { .kind = STP_PERF_CHOOSE };

	if (has_standby_timer(profiler))
		request.omitted = s->uses_timer ? 1 << 0 : 1 << 1;
	vec_each(event, &profiler->events)
		if (profiler->counters || event_needs_counter(&event))
			request.competing |= UINT64_C(1) << event_index;
	request.counters =
		profiler->counters
			?: events_that_fit(profiler->events.items, profiler->events.count);
	return ask_perf(s->session, request) ||
	       complain("cannot choose the events of %s: %m", s->session->program.path);
}

static bool get_ready(struct record_sink *sink)
{
	struct sampling *s = (struct sampling *)sink;
	const struct profiler *profiler = s->profiler;
	const char *why = s->uses_timer	       ? "this machine has no hardware counters"
			  : profiler->by_timer ? "--timer asks"
					       : NULL;

	if (why)
		add_note(s, arena_printf(&s->profile->arena, "Sampled by timer, as %s.", why));

	/* A report says so itself. */
	if (s->uses_timer && (profiler->format != FORMAT_REPORT || profiler->output) &&
	    !profiler->tool.run.quiet)
		fprintf(stderr, "%s: sampling by timer, as %s\n", program_invocation_short_name,
			why);
	if (!profiler->off_cpu && !profiler->keeps_idle && profiler->all)
		add_note(s, "Idle time is left out; --idle keeps it.");
	if (profiler->by_thread &&
	    !program_upload(&s->session->program, "sampler", &(struct stp_sampler_naming){ true },
			    sizeof(struct stp_sampler_naming)))
		return complain("%s cannot split by thread; build it again",
				s->session->program.path);
	return (profiler->off_cpu || choose_events(s)) && steering_start(&s->steering);
}

static struct wait *wait_of(struct sampling *s, uint32_t thread)
{
	uint32_t number = key_number(&s->arena, &s->threads, &thread, sizeof(thread));

	if (number == s->waits.count)
		vec_push(&s->arena, &s->waits, (struct wait){ 0 });
	return &s->waits.items[number];
}

/* Across a gap in the records, the thread may have woken and blocked again unseen. */
static void end_wait(struct sampling *s, struct wait *wait, uint64_t time)
{
	if (wait->since > s->gap_at)
		collector_count(&s->collector, wait->stack,
				steering_unpaused(&s->steering, wait->since, time), wait->since);
	else if (wait->since)
		s->profile->lost++;
	wait->since = 0;
}

static void take_sample(struct sampling *s, const struct record *record)
{
	const struct stp_profile_sample *sample = (const void *)record->payload;
	const struct stp_stack *stack =
		record->size < sizeof(*sample)
			? NULL
			: symboliser_read(s->collector.symboliser, sample + 1,
					  record->size - sizeof(*sample));

	if (!stack || sample->event >= MAX(s->profiler->events.count, 1) + s->uses_timer) {
		s->profile->lost++;
		return;
	}
	uint32_t number = collector_add(&s->collector, stack, s->uses_timer ? 0 : sample->event,
					s->steering.depth > 0);

	s->steering.samples++;
	if (sample->period)
		collector_count(&s->collector, number, sample->period, record->time);
	else
		*wait_of(s, sample->thread) = (struct wait){ record->time, number };
}

static void take_record(struct record_sink *sink, const struct record *record)
{
	struct sampling *s = (struct sampling *)sink;

	if (record->kind == STP_RECORD_PROFILE) {
		take_sample(s, record);
	} else if (record->kind == STP_RECORD_WAKE && record->size >= sizeof(uint32_t)) {
		end_wait(s, wait_of(s, *(const uint32_t *)record->payload), record->time);
	} else if (record->kind == STP_RECORD_GAP && record->size >= sizeof(uint64_t)) {
		s->steering.lost += *(const uint64_t *)record->payload;
		s->gap_at = record->time - 1;
	}
}

static void flush_nothing(struct record_sink *sink)
{
	(void)sink;
}

static void finish_sampling(struct record_sink *sink)
{
	struct sampling *s = (struct sampling *)sink;
	struct stp_perf_request request = { .kind = STP_PERF_TIMES, .reply = (uintptr_t)s->times };

	s->ended_at = record_clock();
	s->has_sampled = true;
	steering_stop(&s->steering);
	if (!s->profiler->off_cpu && !ask_perf(s->session, request))
		session_warn(s->session, "cannot learn how long each event ran, so counts are not "
					 "scaled: %m");
}

static bool close_sink(struct record_sink *sink)
{
	struct sampling *s = (struct sampling *)sink;
	const struct stp_status *status = &s->session->status;

	for (uint32_t i = 0; i < s->waits.count; i++)
		end_wait(s, &s->waits.items[i], s->ended_at);
	s->profile->lost +=
		status->dropped_full + status->dropped_large + status->hits - status->handled;
	s->profile->duration_ns =
		steering_unpaused(&s->steering, s->steering.started_at, s->ended_at);
	if (report_incompleteness(status))
		add_note(s, "This profile is incomplete: a limit ended the run early.");
	steering_close(&s->steering);
	return true;
}

static uint32_t share_of(const struct stp_perf_times *times)
{
	double ours = times->wanted ? (double)times->given / (double)times->wanted : 1;
	double kernels = times->enabled ? (double)times->running / (double)times->enabled : 1;
	uint64_t share = rounded_count(ours * kernels * WHOLE_SHARE);

	/* The kernel's two clocks are not read at the same instant. */
	return share > WHOLE_SHARE - WHOLE_SHARE / 2000 ? WHOLE_SHARE : share;
}

static void describe_events(struct sampling *s)
{
	struct profile *profile = s->profile;

	if (s->profiler->off_cpu)
		vec_push(&profile->arena, &profile->events,
			 ((struct event){ profile_text(profile, "off-cpu"), UNIT_BLOCKED_NS, 0,
					  WHOLE_SHARE }));
	vec_each(given, &s->profiler->events) {
		const struct perf_choice *choice = s->uses_timer ? &s->timer : &given;
		struct event event = {
			.name = profile_text(profile, choice->name),
			.unit = event_is_clock(choice) ? UNIT_RUNNING_NS : UNIT_EVENTS,
			.rate = rate_of(s->profiler, choice),
			.share = share_of(&s->times[given_index + s->uses_timer]),
		};

		vec_push(&profile->arena, &profile->events, event);
	}
}

static const char *subject_of(const struct tool *tool)
{
	if (tool->run.command)
		return tool->run.command;
	if (tool->run.target)
		return arena_printf(tool->job.arena, "process %d", tool->run.target);
	if (tool->run.cgroup)
		return scope_title(tool->job.arena, tool->run.cgroup);
	return "the whole system";
}

int profiler_run(struct profiler *profiler, struct profile *profile)
{
	struct sampling s = {
		.sink = { .open = open_sink,
			  .ready = get_ready,
			  .finish = finish_sampling,
			  .take = take_record,
			  .flush = flush_nothing,
			  .close = close_sink },
		.profiler = profiler,
		.profile = profile,
	};
	AUTO_BUFFER struct buffer script = { 0 };

	event_parse(profiler->tool.job.arena, "cpu-clock", &s.timer);
	write_script(&s, &script);
	int status = tool_run(&profiler->tool, script.data, &s.sink);

	if (s.has_sampled) {
		profile->subject = profile_text(profile, subject_of(&profiler->tool));
		describe_events(&s);
	}
	collector_finish(&s.collector, profile);
	arena_free(&s.arena);
	return status;
}
