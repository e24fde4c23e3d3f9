/* What the part "perf" tells the part "perf_counters". */
#ifndef STP_PROVIDERS_PERF_H
#define STP_PROVIDERS_PERF_H

#include "stp_perf.h"
#include "stp_site.h"

struct perf_event;
struct task_struct;

/* Set once the part is open. */
extern const struct stp_site *stp_perf_sites;
extern u32 stp_perf_site_count;

/* Context, for these three: process; they may sleep. */

/* A site's event: on a CPU and disabled, or with a cpu of -1 for a task and enabled.  On failure,
 * an ERR_PTR() that stp_perf_refusal() explains. */
struct perf_event *stp_perf_create(const struct stp_site *site, int cpu, struct task_struct *task);
const char *stp_perf_refusal(const struct stp_site *site, int error);

/* The count of a site's events on all CPUs, those that have gone offline included. */
u64 stp_perf_total(const struct stp_site *site);

#endif
