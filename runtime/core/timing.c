/* The time that hits take: the overload guard, and the report of -t. */
#include "stp_ticks.h"
#include "compat/basics.h"
#include "core/buffers.h"
#include "core/timing.h"
#include "stp_checks.h"
#include "stp_out.h"

/* One quick hit in this many is timed.  A prime keeps out of step with loops in the workload. */
#define SAMPLE_PERIOD 251

/* No fewer samples than this can add up to an overload, so that one stalled hit cannot. */
#define LEAST_SAMPLES 64

static u64 longest_sample;
static struct stp_site_timing *timings; /* under -t: one for each site, in the order of the uses */

static u64 add(u64 *counter, u64 amount)
{
	return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

int stp_keep_time(struct stp_context *c)
{
	s64 limit = stp_module.limits.overload_threshold;

	stp_breathe(c);
	if (c->may_sleep || stp_module.flags & STP_MODULE_NO_OVERLOAD ||
	    stp_ticks() - c->started - c->waited_cycles <= limit)
		return !c->failed;
	c->budget = STP_BUDGET_SPENT;
	stp_fail_at_limit(
		c,
		"probe overhead exceeded: one hit kept interrupts off for over %lld " STP_TICKS
		" while it went through arrays; report in an end probe, delete rows more often, or "
		"raise the "
		"limit with -DSTP_OVERLOAD_THRESHOLD=N",
		limit);
	return 0;
}

static bool times_every_hit(void)
{
	return stp_module.flags & (STP_MODULE_TIMING | STP_MODULE_MONITORED);
}

struct stp_site_timing *stp_timing_of(const struct stp_site *site)
{
	struct stp_site_timing *timing = timings;

	for (u32 i = 0; i < stp_module.use_count; timing += stp_module.uses[i++].count) {
		const struct stp_use *use = &stp_module.uses[i];

		if (site >= use->sites && site < use->sites + use->count)
			return timing + (site - use->sites);
	}
	return NULL;
}

static void record_timing(const struct stp_site *site, u64 cycles)
{
	struct stp_site_timing *timing = stp_timing_of(site);
	u64 seen;

	if (!timing || READ_ONCE(timing->is_off))
		return;
	add(&timing->hits, 1);
	add(&timing->cycles, cycles);
	while ((seen = READ_ONCE(timing->most)) < cycles)
		__sync_val_compare_and_swap(&timing->most, seen, cycles);
	while ((seen = READ_ONCE(timing->least)) > cycles || (!seen && cycles))
		__sync_val_compare_and_swap(&timing->least, seen, cycles);
}

static void check_overload(struct stp_context *c, u64 start, u64 cycles)
{
	const struct stp_limits *limits = &stp_module.limits;

	if (start - c->interval_start > limits->overload_interval) {
		c->interval_start = start;
		c->busy_cycles = 0;
	}
	c->busy_cycles += cycles;
	if (c->busy_cycles <= limits->overload_threshold || stp_stopping())
		return;
	stp_session_stop(STP_FAILED_AT_LIMIT);
	stp_post(STP_MESSAGE_ERROR, 1, NULL,
		 "probe overhead exceeded the limit of %lld " STP_TICKS
		 " in %lld on CPU %u, last in "
		 "probe %s; probe less, raise the limit with -DSTP_OVERLOAD_THRESHOLD=N, or lift "
		 "it with -DSTP_NO_OVERLOAD",
		 limits->overload_threshold, limits->overload_interval, c->writer->cpu,
		 c->site->point ?: "?");
}

void stp_start_timing(struct stp_context *c)
{
	u64 period = times_every_hit() ? 1 : SAMPLE_PERIOD;

	/* A slow hit leaves the countdown as it was, lest it take every sample from quick ones. */
	if (c->site->flags & STP_SITE_SLOW)
		period = 1;
	c->untimed += period;
	c->entered += period;
	c->waited_cycles = 0;
	c->started = stp_ticks();
}

void stp_end_timing(struct stp_context *c)
{
	u64 cycles = stp_ticks() - c->started;

	if (stp_unlikely(times_every_hit()))
		record_timing(c->site, cycles);
	if (c->may_sleep || stp_module.flags & STP_MODULE_NO_OVERLOAD)
		return;
	cycles -= min(cycles, c->waited_cycles);
	if (!(c->site->flags & STP_SITE_SLOW) && !times_every_hit())
		cycles = min(cycles, longest_sample) * SAMPLE_PERIOD;
	check_overload(c, c->started, cycles);
}

static void print(struct stp_context *c, const char *text)
{
	stp_out_text(c, text, strlen(text));
}

void stp_report_timing(struct stp_context *c)
{
	const struct stp_site_timing *timing = timings;
	char figures[160];

	if (!(stp_module.flags & STP_MODULE_TIMING))
		return;
	print(c, "----- probe hit report:\n");
	for (u32 i = 0; i < stp_module.use_count; i++) {
		for (u32 j = 0; j < stp_module.uses[i].count; j++, timing++) {
			if (!timing->hits)
				continue;
			snprintf(figures, sizeof(figures),
				 ", hits: %llu, " STP_TICKS ": %llumin/%lluavg/%llumax\n",
				 timing->hits, timing->least, timing->cycles / timing->hits,
				 timing->most);
			print(c, stp_module.uses[i].sites[j].point ?: "?");
			print(c, figures);
		}
	}
}

int stp_hits_open(void)
{
	u64 sites = 0;

	longest_sample = stp_module.limits.overload_threshold / LEAST_SAMPLES / SAMPLE_PERIOD + 1;
	if (!times_every_hit())
		return 0;
	for (u32 i = 0; i < stp_module.use_count; i++)
		sites += stp_module.uses[i].count;
	timings = stp_alloc(sites * sizeof(*timings), -1, "the timing report");
	return timings ? 0 : -ENOMEM;
}

void stp_hits_close(void)
{
	stp_free(timings);
	timings = NULL;
}
