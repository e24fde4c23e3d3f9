/* timer.ms(N) and its kin, and timer.profile. */
#include "translator/providers/kernel/kernel.h"

#define SECOND INT64_C(1000000000)
#define USUAL_HZ 1000 /* of timer.profile.freq */
#define MOST_HZ (SECOND / STP_TIMER_LEAST_NS)

/* Ten years: with its spread and the time since boot, a period must fit a signed 64-bit count. */
#define LONGEST_NS (SECOND * 3600 * 24 * 3650)

static const struct unit_of_time {
	const char *name;
	int64_t nanoseconds;
} units[] = {
	{ "s", SECOND }, { "sec", SECOND }, { "ms", 1000000 }, { "msec", 1000000 },
	{ "us", 1000 },	 { "usec", 1000 },  { "ns", 1 },       { "nsec", 1 },
};

static void warn_of_rate(struct resolution *r)
{
	diag(r->unit->diag, DIAG_WARNING, r->point->span,
	     "this timer will fire every %d us, as a shorter period could starve the CPU",
	     STP_TIMER_LEAST_NS / 1000);
}

static void resolve_frequency(struct resolution *r)
{
	int64_t hz = point_number(r->point, "hz", USUAL_HZ);

	if (hz < 1) {
		point_error(r, "hz", "a timer's frequency must be 1 or more");
		return;
	}
	if (hz > MOST_HZ)
		warn_of_rate(r);
	resolution_add(r)->at.timer.period = SECOND / hz;
}

static void resolve_timer(struct resolution *r)
{
	const char *name = r->point->components.items[1].name;
	int64_t period = point_number(r->point, name, 0);
	int64_t spread = point_number(r->point, "randomize", 0);
	bool in_ticks = same_text(name, "jiffies");
	int64_t scale = 1, longest;
	struct site *site;

	if (same_text(name, "hz")) {
		resolve_frequency(r);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (same_text(name, units[i].name))
			scale = units[i].nanoseconds;
	longest = LONGEST_NS / (in_ticks ? SECOND / 10 : scale);
	if (period < 1 || period > longest) {
		point_error(r, name, "a timer's period must be from 1 to %lld", (long long)longest);
		return;
	}
	if (spread < 0 || spread > period) {
		point_error(r, "randomize", "randomize must be from 0 to %lld, the period",
			    (long long)period);
		return;
	}
	if (!in_ticks && period * scale < STP_TIMER_LEAST_NS)
		warn_of_rate(r);
	site = resolution_add(r);
	site->at.timer.period = period * scale;
	site->at.timer.spread = spread * scale - (spread == period); /* no wait is 0 */
	site->at.timer.in_ticks = in_ticks;
}

static void resolve_profile(struct resolution *r)
{
	struct site *site;

	if (point_find(r->point, "freq")) {
		resolve_frequency(r);
		return;
	}
	site = resolution_add(r);
	site->at.timer.period = 1;
	site->at.timer.in_ticks = true;
}

static const char *const timer_patterns[] = {
	"timer.s(number)[.randomize(number)]",
	"timer.sec(number)[.randomize(number)]",
	"timer.ms(number)[.randomize(number)]",
	"timer.msec(number)[.randomize(number)]",
	"timer.us(number)[.randomize(number)]",
	"timer.usec(number)[.randomize(number)]",
	"timer.ns(number)[.randomize(number)]",
	"timer.nsec(number)[.randomize(number)]",
	"timer.jiffies(number)[.randomize(number)]",
	"timer.hz(number)",
	NULL,
};

const struct provider timer_provider = {
	.patterns = timer_patterns,
	.kind = STP_AT_TIMER,
	.phase = PHASE_COLD,
	.resolve = resolve_timer,
};

static const char *const profile_patterns[] = {
	"timer.profile[.tick]",
	"timer.profile.freq[.hz(number)]",
	NULL,
};

const struct provider profile_provider = {
	.patterns = profile_patterns,
	.kind = STP_AT_PROFILE,
	.phase = PHASE_HOT,
	.resolve = resolve_profile,
};
