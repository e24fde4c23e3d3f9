/* perf.type().config(), and @perf().  tapsets/perf.stp names the events. */
#include "runtime/include/stp_perf.h"
#include "translator/providers/user/user.h"

#include <linux/perf_event.h>
#include <string.h>

#define USUAL_PERIOD 1000000
#define MOST_HZ 100000
#define SECOND 1000000000

static bool is_clock(int64_t type, int64_t config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

/* As STP_PERF_RATE has it; 0 after an error. */
static int64_t sampling_rate(struct resolution *r, bool by_timer)
{
	bool by_frequency = point_find(r->point, "hz");
	int64_t hz = point_number(r->point, "hz", 1);
	int64_t period = point_number(r->point, "sample", USUAL_PERIOD);

	if (hz < 1 || hz > MOST_HZ) {
		point_error(r, "hz", "an event's frequency must be from 1 to %d", MOST_HZ);
		return 0;
	}
	if (period < 1) {
		point_error(r, "sample", "an event's period must be 1 or more");
		return 0;
	}
	if (!by_timer || (by_frequency ? SECOND / hz : period) >= STP_TIMER_LEAST_NS)
		return by_frequency ? -hz : period;
	diag(r->unit->diag, DIAG_WARNING, r->point->span,
	     "this clock will fire every %d us, as a shorter period could starve the CPU",
	     STP_TIMER_LEAST_NS / 1000);
	return STP_TIMER_LEAST_NS;
}

static bool declare_counter(struct resolution *r, const char *name)
{
	struct unit *u = r->unit;

	if (text_list_has(&u->counters, name)) {
		point_error(r, "counter", "there is a counter '%s' already; choose another name",
			    name);
		return false;
	}
	if (u->counters.count == STP_PERF_MOST_COUNTERS) {
		point_error(r, "counter", "a script can have at most %d counters",
			    STP_PERF_MOST_COUNTERS);
		return false;
	}
	vec_push(u->arena, &u->counters, name);
	return true;
}

static void add_site(struct resolution *r, int64_t rate, int64_t processes)
{
	const char *counter = point_string(r->point, "counter", NULL);

	if (counter && !declare_counter(r, counter))
		return;
	struct site *site = resolution_add(r);

	site->at.perf.counter = counter;
	site->at.perf.type = point_number(r->point, "type", 0);
	site->at.perf.config = point_number(r->point, "config", 0);
	site->at.perf.rate = counter ? 0 : rate;
	site->at.perf.process = processes;
}

static void resolve_perf(struct resolution *r)
{
	int64_t type = point_number(r->point, "type", 0);
	int64_t rate = sampling_rate(r, is_clock(type, point_number(r->point, "config", 0)));

	if (type < 0 || type > INT32_MAX) {
		point_error(r, "type", "an event's type must be from 0 to %d", INT32_MAX);
		return;
	}
	if (point_find(r->point, "pmu") && type != PERF_TYPE_HARDWARE &&
	    type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW) {
		point_error(r, "pmu",
			    "only a hardware, cache or raw event can name a kind of core");
		return;
	}
	if (!rate || !kernel_has(r, "CONFIG_PERF_EVENTS"))
		return;
	if (!point_find(r->point, "process")) {
		add_site(r, rate, STP_PERF_EVERYWHERE);
		return;
	}
	target_list targets = point_programs(r);

	vec_each(target, &targets) {
		target.program = target.object;
		add_site(r, rate, target_processes(r->unit, &target));
	}
}

/* The probe that declares a counter may come after one that reads it. */
static bool is_counter(const struct unit *u, const char *name)
{
	vec_each(script, &u->scripts)
		vec_each(probe, &script->probes)
			vec_each(point, &probe->points)
				if (same_text(point_string(point, "counter", NULL), name))
					return true;
	return text_list_has(&u->counters, name);
}

struct expr *perf_read_variable(struct unit *u, const struct site *site, const char *name,
				struct span span)
{
	static const char prefix[] = "@perf:";

	if (!starts_with(name, prefix))
		return NULL;
	name += strlen(prefix);
	if (!is_counter(u, name))
		return unit_invalid(u, span,
				    "there is no counter '%s'; declare it with a probe such as "
				    "perf.hw.instructions.process.counter(%s)",
				    name, quoted(u->arena, name));

	unit_use_part(u, "perf_counters");
	unit_use_part(u, "perf");

	/* The handler's marks cannot say this, as it holds for only some of its sites. */
	((struct site *)site)->flags |= STP_SITE_COUNTERS;
	return unit_call_runtime(u, span, RUNTIME_perf_value, expr_string(u->arena, span, name),
				 NULL);
}

#define EVENT "perf.type(number).config(number)[.pmu(string)]"
#define FOR_PROCESSES(before, after)                                                               \
	EVENT before ".process" after, EVENT before ".process(string)" after,                      \
		EVENT before ".process(number)" after

static const char *const patterns[] = {
	EVENT "[.sample(number)]",
	EVENT ".hz(number)",
	EVENT ".counter(string)",
	FOR_PROCESSES("", "[.sample(number)]"),
	FOR_PROCESSES("", ".hz(number)"),
	FOR_PROCESSES("", ".counter(string)"),
	FOR_PROCESSES(".sample(number)", ""),
	FOR_PROCESSES(".hz(number)", ""),
	NULL,
};

const struct provider perf_provider = {
	.patterns = patterns,
	.kind = STP_AT_PERF,
	.phase = PHASE_HOT,
	.resolve = resolve_perf,
};
