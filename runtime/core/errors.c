/* How a hit ends if not well: errors and skips.  Also the count of all hits. */
#include "compat/basics.h"
#include "core/buffers.h"
#include "stp_map.h"
#include "stp_marks.h"

u64 stp_rows_dropped;

static u64 errors, suppressed_errors, skipped_against_limit;

static u64 add(u64 *counter, u64 amount)
{
	return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

u32 stp_error_text_size(void)
{
	return max_t(s64, stp_module.limits.string_size, STP_LEAST_ERROR_TEXT);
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
	case STP_SKIP_BUSY:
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
void stp_count_skips(struct stp_context *c, enum stp_skip cause, u64 count)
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

void stp_skip_hit(struct stp_context *c, enum stp_skip cause)
{
	if (c->failed == STP_ABORTING)
		return;
	c->declined++;
	c->failed = STP_ABORTING;
	stp_count_skips(c, cause, 1);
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

int stp_finish_hit(struct stp_context *c)
{
	if (c->printed)
		stp_out_publish(c);
	if (stp_likely(!c->failed))
		return true;
	if (c->failed != STP_ABORTING)
		report_error(c);
	c->failed = 0;
	c->depth = 0;
	c->error_place = c->error_script_place = 0;
	return false;
}

void stp_hits_count(struct stp_status *status)
{
	_Static_assert(STP_SKIP_CAUSES <= STP_STATUS_CAUSES, "a status has room for each cause");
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
