/* The slow paths of a hit: skips, errors, timing and the overload guard. */
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>
#include <linux/uaccess.h>

#include "core/buffers.h"
#include "core/hit.h"
#include "stp_checks.h"
#include "stp_map.h"
#include "stp_marks.h"
#include "stp_out.h"
#include "stp_string.h"

/* One quick hit in this many is timed.  A prime keeps out of step with loops in the workload. */
#define SAMPLE_PERIOD 251

/* No fewer samples than this can add up to an overload, so that one stalled hit cannot. */
#define LEAST_SAMPLES 64

struct site_timing {
	u64 hits, cycles, least, most;
};

unsigned long stp_stack_margin __read_mostly;
u64 stp_rows_dropped;

static u64 errors, suppressed_errors, skipped_against_limit;
static u64 longest_sample;
static struct site_timing *timings; /* under -t: one for each site, in the order of the uses */

static u64 add(u64 *counter, u64 amount)
{
	return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

u64 stp_clock_ns(void)
{
	return ktime_get_mono_fast_ns();
}

int stp_in_nmi(void)
{
	return !!in_nmi();
}

int stp_in_true_nmi(void)
{
	return in_nmi() >> NMI_SHIFT > raw_cpu_read(stp_this_context)->traps;
}

int stp_stack_has_room(u32 bytes)
{
	unsigned long need = bytes + stp_stack_margin;
	unsigned long left = stp_task_stack_left();
	unsigned long here = stp_stack_pointer();
	char byte;

	if (left < THREAD_SIZE)
		return left >= need;

	/* The bounds of the other stacks are not exported, but a guard page lies below each. */
	if (need >= THREAD_SIZE)
		return 0;
	for (unsigned long page = here & PAGE_MASK; page > here - need; page -= PAGE_SIZE) {
		if (copy_from_kernel_nofault(&byte, (void *)(page - 1), 1))
			return 0;
	}
	return 1;
}

STP_PRINTF_LIKE(3, 0)
static void fail(struct stp_context *c, u8 kind, const char *format, va_list args)
{
	if (c->failed)
		return;
	c->failed = kind;
	c->error_place = c->error_script_place = 0;
	c->error_origin = STP_TRACED;
	if (vsnprintf(c->error_text, stp_error_text_size(), format, args) >= stp_error_text_size())
		stp_count_cut();
}

void stp_fail(struct stp_context *c, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fail(c, 1, format, args);
	va_end(args);
}

void stp_fail_at_limit(struct stp_context *c, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fail(c, STP_AT_LIMIT, format, args);
	va_end(args);
}

void stp_exit(struct stp_context *c)
{
	stp_session_stop(0);
}

void stp_breathe(struct stp_context *c)
{
	if (!c->may_sleep)
		return;
	cond_resched();
	if (fatal_signal_pending(current))
		stp_fail(c, "the loader was killed");
}

int stp_keep_time(struct stp_context *c)
{
	s64 limit = stp_module.limits.overload_threshold;

	stp_breathe(c);
	if (c->may_sleep || stp_module.flags & STP_MODULE_NO_OVERLOAD ||
	    get_cycles() - c->started - c->waited_cycles <= limit)
		return !c->failed;
	c->budget = STP_BUDGET_SPENT;
	stp_fail_at_limit(
		c,
		"probe overhead exceeded: one hit kept interrupts off for over %lld cycles while "
		"it "
		"went through arrays; report in an end probe, delete rows more often, or raise the "
		"limit with -DSTP_OVERLOAD_THRESHOLD=N",
		limit);
	return 0;
}

static const char *skip_reason(enum stp_skip cause)
{
	switch (cause) {
	case STP_SKIP_LOCK:
		return "a global stayed locked too long (see -DMAXTRYLOCK)";
	case STP_SKIP_STACK:
		return "too little kernel stack was left (see -DMINSTACKSPACE)";
	case STP_SKIP_MISSED:
		return "the kernel could not deliver it";
	case STP_SKIP_NO_SLOT:
		return "too many calls were waiting to return (see -DKRETACTIVE)";
	case STP_SKIP_REENTRANT:
	case STP_SKIP_IDLE:
	case STP_SKIP_NESTED:
	case STP_SKIP_NO_ROOM:
	case STP_SKIP_NMI:
	case STP_SKIP_UNSEEN:
	case STP_SKIP_REPLACED:
	case STP_SKIP_CAUSES:
		break;
	}
	return NULL;
}

/* The count is atomic since hits are skipped in the middle of other hits. */
static void skip(struct stp_context *c, enum stp_skip cause, u64 count)
{
	u64 limit = stp_module.limits.skipped;
	const char *reason = skip_reason(cause);
	u64 total;

	add(&c->skipped[cause], count);
	if (!reason || stp_module.flags & STP_MODULE_SUPPRESS_ERRORS || stp_stopping())
		return;
	total = add(&skipped_against_limit, count);
	if (total <= limit || total - count > limit)
		return;

	/* Stopping comes first, since posting may itself be probed. */
	stp_session_stop(STP_FAILED_AT_LIMIT);
	stp_post(STP_MESSAGE_ERROR, 1, NULL,
		 "more than %llu hits were skipped, the last because %s; "
		 "raise the limit with -DMAXSKIPPED=N",
		 limit, reason);
}

void stp_count_skipped(enum stp_skip cause, u64 count)
{
	if (count)
		skip(raw_cpu_read(stp_this_context), cause, count);
}

void stp_skip_hit(struct stp_context *c, enum stp_skip cause)
{
	c->declined++;
	c->failed = STP_ABORTING;
	skip(c, cause, 1);
}

void stp_refuse_hit(struct stp_context *c)
{
	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return;
	if (c->busy)
		skip(c, STP_SKIP_REENTRANT, 1);
	else if (stp_task_stack_left() < stp_stack_margin + 512) /* our caller had more */
		skip(c, STP_SKIP_STACK, 1);
}

static noinline void report_error(struct stp_context *c)
{
	u64 limit = stp_module.limits.errors;
	u64 total = add(&errors, 1);

	if (stp_module.flags & STP_MODULE_SUPPRESS_ERRORS) {
		add(&suppressed_errors, 1);
		return;
	}

	/* Other CPUs are likely to have met the same fault while the run was stopping. */
	if (total > limit + 1 && !c->may_sleep)
		return;
	if (total > limit)
		stp_session_stop(c->failed == STP_AT_LIMIT ? STP_FAILED_AT_LIMIT
							   : STP_FAILED_BY_ERROR);
	stp_post_error(c, total > limit);
	if (limit && total == limit + 1)
		stp_post(STP_MESSAGE_ERROR, 1, NULL,
			 "there were more than %llu errors; raise the limit with -DMAXERRORS=N",
			 limit);
}

bool stp_finish_hit(struct stp_context *c)
{
	if (c->printed)
		stp_out_publish(c);
	if (likely(!c->failed))
		return true;
	if (c->failed != STP_ABORTING)
		report_error(c);
	c->failed = 0;
	c->depth = 0;
	c->error_place = c->error_script_place = 0;
	return false;
}

static void record_timing(const struct stp_site *site, u64 cycles)
{
	struct site_timing *timing = timings;

	for (u32 i = 0; i < stp_module.use_count; timing += stp_module.uses[i++].count) {
		const struct stp_use *use = &stp_module.uses[i];
		u64 seen;

		if (site < use->sites || site >= use->sites + use->count)
			continue;
		timing += site - use->sites;
		add(&timing->hits, 1);
		add(&timing->cycles, cycles);
		while ((seen = READ_ONCE(timing->most)) < cycles)
			cmpxchg64(&timing->most, seen, cycles);
		while ((seen = READ_ONCE(timing->least)) > cycles || (!seen && cycles))
			cmpxchg64(&timing->least, seen, cycles);
		return;
	}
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
		 "probe overhead exceeded the limit of %lld cycles in %lld on CPU %u, last in "
		 "probe %s; probe less, raise the limit with -DSTP_OVERLOAD_THRESHOLD=N, or lift "
		 "it with -DSTP_NO_OVERLOAD",
		 limits->overload_threshold, limits->overload_interval, c->cpu,
		 c->site->point ?: "?");
}

void stp_run_timed(struct stp_context *c, stp_handler *handler)
{
	bool slow = c->site->flags & STP_SITE_SLOW;
	u64 period = timings ? 1 : SAMPLE_PERIOD;
	u64 start, cycles;

	/* A slow hit leaves the countdown as it was, lest it take every sample from quick ones. */
	if (slow) {
		c->untimed++;
		c->entered++;
	} else {
		c->untimed += period;
		c->entered += period;
	}
	c->waited_cycles = 0;
	c->started = start = get_cycles();
	handler(c);
	cycles = get_cycles() - start;
	if (unlikely(timings))
		record_timing(c->site, cycles);
	if (stp_module.flags & STP_MODULE_NO_OVERLOAD)
		return;
	cycles -= min(cycles, c->waited_cycles);
	check_overload(c, start, slow || timings ? cycles : min(cycles, longest_sample) * period);
}

struct stp_context *stp_borrow_context(void)
{
	/* This CPU is online, so it has a buffer; and that stays when the caller moves on. */
	struct stp_context *c = raw_cpu_read(stp_this_context);

	c->may_sleep = 1;
	c->regs = c->saved = NULL;
	c->args = NULL;
	return c;
}

void stp_return_context(struct stp_context *c)
{
	stp_finish_hit(c);
	c->may_sleep = 0;
}

void stp_run_alone(struct stp_context *c, const struct stp_site *site)
{
	u64 start = get_cycles();

	c->site = site;
	c->entered++;
	per_cpu(stp_handlers_run, c->cpu)++;
	site->handler(c);
	if (timings)
		record_timing(site, get_cycles() - start);
	stp_finish_hit(c);
}

static void print(struct stp_context *c, const char *text)
{
	stp_out_text(c, text, strlen(text));
}

void stp_report_timing(struct stp_context *c)
{
	const struct site_timing *timing = timings;
	char figures[160];

	if (!timing)
		return;
	print(c, "----- probe hit report:\n");
	for (u32 i = 0; i < stp_module.use_count; i++) {
		for (u32 j = 0; j < stp_module.uses[i].count; j++, timing++) {
			if (!timing->hits)
				continue;
			snprintf(figures, sizeof(figures),
				 ", hits: %llu, cycles: %llumin/%lluavg/%llumax\n", timing->hits,
				 timing->least, timing->cycles / timing->hits, timing->most);
			print(c, stp_module.uses[i].sites[j].point ?: "?");
			print(c, figures);
		}
	}
}

int stp_hits_open(void)
{
	u64 sites = 0;

	stp_stack_margin = stp_module.limits.stack_bytes;
	longest_sample = stp_module.limits.overload_threshold / LEAST_SAMPLES / SAMPLE_PERIOD + 1;
	if (!(stp_module.flags & STP_MODULE_TIMING))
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

void stp_hits_count(struct stp_status *status)
{
	BUILD_BUG_ON(STP_SKIP_CAUSES > STP_STATUS_CAUSES);
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		const struct stp_context *c = stp_contexts[cpu];

		if (!c)
			continue;
		status->handled += c->entered - c->untimed - c->declined;
		for (int cause = 0; cause < STP_SKIP_CAUSES; cause++) {
			status->skipped[cause] += c->skipped[cause];
			status->hits += c->skipped[cause];
		}
	}
	status->hits += status->handled;
	status->rows_dropped = stp_rows_dropped;
	status->errors = errors;
	status->cut_strings = stp_cuts();
	status->suppressed_errors = suppressed_errors;
}
