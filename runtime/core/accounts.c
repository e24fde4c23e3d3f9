/* Checks, at the end of every run, that the runtime's own counts can be trusted. */
#include <linux/module.h>

#include "core/hit.h"
#include "core/session.h"

static const char *find_fault(const struct stp_context *c)
{
	u64 run = c->entered - c->untimed;

	if (c->busy || c->depth || c->failed)
		return "a handler has not finished";
	if (c->lock)
		return "a handler has kept its lock";
	if (c->printed)
		return "a handler's records were not published";
	if (c->untimed < 0 || (u64)c->untimed > c->entered || c->declined > run)
		return "more hits were skipped than came";
	if (STP_COUNTS_TWICE && run != c->recounted)
		return "its two counts of hits differ";
	return NULL;
}

void stp_check_hits(void)
{
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		const char *fault = stp_contexts[cpu] ? find_fault(stp_contexts[cpu]) : NULL;

		if (!fault)
			continue;
		stp_session_stop(STP_FAILED_BY_ERROR);
		stp_post(STP_MESSAGE_ERROR, 1, NULL,
			 "the accounts of CPU %u do not add up, so the results may be wrong: %s; "
			 "unless embedded C did this, it is a fault in spile",
			 cpu, fault);
		return;
	}
}

/* Not a WARN(), which may be set to panic. */
void stp_check_memory(void)
{
	if (stp_memory_used)
		pr_err("%s: BUG: %llu bytes were never freed\n", THIS_MODULE->name,
		       stp_memory_used);
}
