/* Hooks that can fire on an idle CPU, or on one that is starting or dying, where RCU protects
 * nothing. */
#ifndef STP_PROVIDERS_WATCHING_H
#define STP_PROVIDERS_WATCHING_H

#include <linux/cpumask.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "core/hit.h"

/* Context, for both: any. */

/* Whether grace periods wait for this code.  Outside the idle task, RCU stops watching only in
 * code that cannot be probed, so the call is seldom needed. */
static __always_inline bool stp_is_watched(void)
{
	return likely(!is_idle_task(current)) ||
	       (rcu_is_watching() && cpu_online(raw_smp_processor_id()));
}

/* True if no handler may run here; then it has counted the `hits` as skipped. */
static __always_inline bool stp_skip_if_idle(u64 hits)
{
	if (stp_is_watched())
		return false;
	if (READ_ONCE(stp_state) == STP_STATE_RUNNING)
		stp_count_skipped(STP_SKIP_IDLE, hits);
	return true;
}

#endif
