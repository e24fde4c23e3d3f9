/* What the files of the parts "perf" and "perf_counters" share. */
#ifndef STP_PROVIDERS_PERF_H
#define STP_PROVIDERS_PERF_H

#include "stp_perf.h"
#include "stp_site.h"

struct perf_event;
struct task_struct;

/* Set once the part is open. */
extern const struct stp_site *stp_perf_sites;
extern u32 stp_perf_site_count;

/* Context, for all below: process; they may sleep. */

/* events.c */

/* A site's event: on a CPU and disabled, or with a cpu of -1 for a task and enabled.  `pmu` is one
 * that kinds.c gave.  On failure, an ERR_PTR() that stp_perf_refusal() explains. */
struct perf_event *stp_perf_create(const struct stp_site *site, int pmu, int cpu,
				   struct task_struct *task);
const char *stp_perf_refusal(const struct stp_site *site, int error);

/* Its count, or -ENOSPC if it has been without a counter. */
s64 stp_perf_count(struct perf_event *event);

/* The same for a site's events on all CPUs, those that have gone offline included. */
s64 stp_perf_total(const struct stp_site *site);

/* kinds.c.  A PMU is given by its type, or as 0 where there is no choice. */

#define STP_PERF_MOST_KINDS 4

/* Comes first.  Gives the start error for a site that leaves a choice open, or makes a bad one. */
int stp_perf_check_kinds(void);

/* Whether it takes one of the cores' counters. */
bool stp_perf_is_of_cores(const struct stp_site *site);

/* Those that a task's count is the sum of.  Returns their number. */
u32 stp_perf_pmus(const struct stp_site *site, int pmus[STP_PERF_MOST_KINDS]);

/* -1 if the site is for another kind of core. */
int stp_perf_pmu_of_cpu(const struct stp_site *site, int cpu);

#endif
