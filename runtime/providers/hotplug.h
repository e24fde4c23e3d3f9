/* Following CPUs as they come and go.
 *
 * cpuhp_setup_state() has only a handful of free places for the whole machine, and the kernel warns
 * when they run out.  This takes none, so any number of scripts can run at once. */
#ifndef STP_PROVIDERS_HOTPLUG_H
#define STP_PROVIDERS_HOTPLUG_H

#include "providers/tracepoint.h"

/* The caller sets `changed`.  It runs on `cpu` and must not sleep: as the last step of coming
 * online, or the first of going offline.  A step that fails may be told twice. */
struct stp_cpu_watch {
	void (*changed)(unsigned int cpu, bool is_online);
	struct stp_listener listener;
};

/* Context, for both: a part's hooks, without the hotplug lock. */

/* On success, no CPU is halfway through a change that will not be told. */
int stp_watch_cpus(struct stp_cpu_watch *watch);

/* `changed` is not running, and will not run, when this returns. */
void stp_unwatch_cpus(struct stp_cpu_watch *watch);

#endif
