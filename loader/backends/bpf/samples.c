/* Perf events on each CPU, and the profiler's steering of them: see
 * runtime/providers/perf/events.c.
 */
#include "loader/backends/bpf/run.h"

#include "stp_perf.h"
#include "stp_probes.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)

/* One site's events. */
struct source {
	const text_list *entry;
	int *of_cpu; /* 0 for none */
	struct stp_perf_times retired;
	int64_t on_since;
	bool is_on, is_omitted, competes, is_pinned;
};

struct samples {
	VEC(struct source *) all; /* those of the part "perf" come first */
	uint32_t perf_count;
	char *owners; /* of each CPU's links */
	bool is_armed, is_started, is_paused, is_scaled;
	uint32_t competitors, counters, turn;
	int64_t interval, turn_ends, wanted, settled_at; /* the last is 0 while nothing runs */
};

static void add_sources(struct bpf_run *run, const char *kind)
{
	each_planned(entry, run, kind) {
		struct source *source = arena_new(&run->arena, struct source);

		source->entry = &run->plan.entries.items[entry_index];
		source->of_cpu = arena_array(&run->arena, int, header_of(run)->cpus);
		vec_push(&run->arena, &run->samples->all, source);
	}
}

static struct samples *samples_of(struct bpf_run *run)
{
	if (run->samples)
		return run->samples;
	run->samples = arena_new(&run->arena, struct samples);
	run->samples->owners = arena_alloc(&run->arena, header_of(run)->cpus);
	run->samples->interval = 4 * MILLISECOND;
	add_sources(run, "perf");
	run->samples->perf_count = MIN(run->samples->all.count, STP_PERF_MASK_SITES);
	add_sources(run, "profile");
	add_sources(run, "watchpoint");
	return run->samples;
}

static void describe_event(struct bpf_run *run, const text_list *entry, struct perf_event_attr *out)
{
	const char *kind = manifest_field(entry, 0);
	int64_t rate = plan_number(entry, "rate"), address = plan_number(entry, "address");

	if (same_text(kind, "profile")) {
		out->type = PERF_TYPE_SOFTWARE;
		out->config = PERF_COUNT_SW_CPU_CLOCK;
		out->sample_period = MAX(
			plan_number(entry, "period") *
				(plan_number(entry, "in_ticks") ? SECOND / header_of(run)->hz : 1),
			STP_TIMER_LEAST_NS);
	} else if (same_text(kind, "perf")) {
		out->type = plan_number(entry, "type");
		out->config = plan_number(entry, "config");
		out->sample_period = llabs(rate);
		out->freq = rate < 0;

		/* Or the kernel would have events take turns, and each would count too little. */
		out->pinned = out->type != PERF_TYPE_SOFTWARE && !run->samples->is_scaled;
		out->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	} else {
		out->type = PERF_TYPE_BREAKPOINT;
		out->bp_addr = plan_number(entry, "is_absolute") ? (uint64_t)address
								 : address_at(run, address);
		out->bp_len = plan_number(entry, "length");
		out->bp_type = plan_number(entry, "reads") ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
		out->sample_period = out->pinned = 1;
	}
}

static const char *why_no_event(const struct perf_event_attr *attributes)
{
	if (errno == EACCES || errno == EPERM || errno == ENOMEM || errno == EMFILE)
		return NULL;
	if (attributes->type == PERF_TYPE_BREAKPOINT)
		return errno == ENOSPC
			       ? "no debug register is free; watch fewer places, or stop a debugger"
			       : "the processor cannot watch it; the address must be a multiple of "
				 "the length";
	if (attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE ||
	    attributes->type == PERF_TYPE_RAW)
		return "this processor has no such counter, and most virtual machines have none; "
		       "perf.sw.cpu_clock works everywhere";
	return "the kernel has no such event; see perf_event_open(2) for types and configs";
}

static void add_times(struct stp_perf_times *sum, int event)
{
	uint64_t reading[3];

	if (event && read(event, reading, sizeof(reading)) == sizeof(reading)) {
		sum->enabled += reading[1];
		sum->running += reading[2];
	}
}

static bool attach_source(struct bpf_run *run, struct source *source, int cpu)
{
	struct loading how = { .number = plan_number(source->entry, "program") };
	const struct loaded *loaded = load_program(run, how);
	const void *owner = &run->samples->owners[cpu];
	struct perf_event_attr attributes = { 0 };

	if (!loaded)
		return explain_load(run, how);
	describe_event(run, source->entry, &attributes);
	if (attributes.type == PERF_TYPE_BREAKPOINT && !attributes.bp_addr)
		return cannot_attach(source->entry, "it has no address");
	int event = open_perf_event(run, &attributes, -1, cpu, (struct link){ .owner = owner });

	if (!link_perf_event(run, event, loaded->first, plan_number(source->entry, "group"), owner))
		return errno == ENODEV || cannot_attach(source->entry, why_no_event(&attributes));
	source->of_cpu[cpu] = event;
	source->is_pinned = attributes.pinned;
	if (source->is_on)
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	return true;
}

/* A CPU that is offline gets none. */
bool attach_samples(struct bpf_run *run, int cpu)
{
	struct samples *s = samples_of(run);

	s->is_armed = true;
	vec_each(source, &s->all) {
		add_times(&source->retired, source->of_cpu[cpu]);
		source->of_cpu[cpu] = 0;
	}
	close_links_of(run, &s->owners[cpu]);
	vec_each(source, &s->all)
		if (!source->is_omitted && !attach_source(run, source, cpu))
			return false;
	return true;
}

/* The kernel stops a pinned event that finds no counter, and then reading it gives nothing. */
void check_starving(struct bpf_run *run)
{
	vec_each(source, &samples_of(run)->all) {
		for (uint32_t cpu = 0; cpu < header_of(run)->cpus && source->is_pinned; cpu++) {
			uint64_t reading[3];

			if (!source->of_cpu[cpu] ||
			    read(source->of_cpu[cpu], reading, sizeof(reading)))
				continue;
			source->is_pinned = false;
			post_notice(run, STP_MESSAGE_ERROR,
				    "%s cannot count on CPU %u: the processor has too few counters "
				    "free; use fewer events in one run",
				    plan_text(source->entry, "point"), cpu);
			ask(run, STP_BPF_STOP, STP_FAILED_BY_ERROR, 0);
		}
	}
}

/* Each CPU has to be interrupted, so a change of turns takes time in which no event counts. */
static void switch_source(struct bpf_run *run, struct source *source, bool on)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);

	if (source->is_on == on)
		return;
	for (uint32_t cpu = 0; cpu < header_of(run)->cpus; cpu++)
		if (source->of_cpu[cpu])
			ioctl(source->of_cpu[cpu],
			      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	int64_t middle = (start + clock_ns(CLOCK_MONOTONIC)) / 2;

	if (!on)
		source->retired.given += middle - source->on_since;
	source->on_since = middle;
	source->is_on = on;
}

static void settle_times(struct samples *s)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	s->wanted += s->settled_at ? now - s->settled_at : 0;
	vec_each(source, &s->all) {
		source->retired.given += source->is_on ? now - source->on_since : 0;
		source->on_since = now;
	}
	s->settled_at = s->is_started && !s->is_paused ? now : 0;
}

/* Switches on the events that should run now.  The others go off first, to free their counters. */
static void apply(struct bpf_run *run)
{
	struct samples *s = run->samples;

	settle_times(s);
	for (int on = 0; on < 2; on++) {
		uint32_t place = s->turn;

		vec_each(source, &s->all) {
			bool has_turn = !source->competes || place++ % s->competitors < s->counters;

			if ((s->settled_at && has_turn && !source->is_omitted) == on)
				switch_source(run, source, on);
		}
	}
	s->turn_ends =
		s->settled_at && s->competitors > s->counters ? s->settled_at + s->interval : 0;
}

void run_samples(struct bpf_run *run, bool is_started)
{
	HOLD_LOCK(run);

	samples_of(run)->is_started = is_started;
	apply(run);
}

int take_turns(struct bpf_run *run)
{
	struct samples *s = samples_of(run);

	if (s->turn_ends && s->turn_ends <= clock_ns(CLOCK_MONOTONIC)) {
		s->turn = (s->turn + 1) % s->competitors;
		apply(run);
	}
	return s->turn_ends
		       ? (int)MAX((s->turn_ends - clock_ns(CLOCK_MONOTONIC)) / MILLISECOND + 1, 0)
		       : -1;
}

static int choose(struct samples *s, const struct stp_perf_request *request)
{
	if (s->is_armed)
		return -EBUSY;
	if (request->competing && !request->counters)
		return -EINVAL;
	s->is_scaled = true;
	s->competitors = 0;
	s->counters = MIN(request->counters, STP_PERF_MASK_SITES);
	for (uint32_t i = 0; i < s->perf_count; i++) {
		s->all.items[i]->is_omitted = request->omitted >> i & 1;
		s->all.items[i]->competes = (request->competing & ~request->omitted) >> i & 1;
		s->competitors += s->all.items[i]->competes;
	}
	return 0;
}

static int give_times(struct bpf_run *run, struct stp_perf_times *reply)
{
	struct samples *s = run->samples;

	settle_times(s);
	for (uint32_t i = 0; i < s->perf_count; i++) {
		reply[i] = s->all.items[i]->retired;
		reply[i].wanted = s->wanted;
		if (!s->all.items[i]->competes || s->competitors <= s->counters)
			reply[i].given = s->wanted;
		for (uint32_t cpu = 0; cpu < header_of(run)->cpus; cpu++)
			add_times(&reply[i], s->all.items[i]->of_cpu[cpu]);
	}
	return 0;
}

int take_perf_request(struct bpf_run *run, const void *data, size_t size)
{
	HOLD_LOCK(run);
	const struct stp_perf_request *request = data;
	struct samples *s = samples_of(run);

	(void)size;
	if (request->kind == STP_PERF_CHOOSE)
		return choose(s, request);
	if (request->kind == STP_PERF_TIMES)
		return give_times(run, IN_OUR_MEMORY(request->reply));
	if (request->kind == STP_PERF_INTERVAL) {
		if (s->settled_at)
			return -EBUSY;
		s->interval = MAX(request->interval_ms, 1) * MILLISECOND;
		return 0;
	}
	s->is_paused = request->kind == STP_PERF_PAUSE;
	apply(run);
	ring_bell(&run->news_bell);
	return 0;
}
