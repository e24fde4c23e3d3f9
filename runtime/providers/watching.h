/* Hooks that can fire on an idle CPU, where RCU protects nothing. */
#ifndef STP_PROVIDERS_WATCHING_H
#define STP_PROVIDERS_WATCHING_H

#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "core/hit.h"

/* True if no handler may run here; then it has counted the `hits` as skipped.  Outside the idle
 * task, RCU stops watching only in code that cannot be probed, so the call is seldom needed.
 * Context: any. */
static __always_inline bool stp_skip_if_idle(u64 hits)
{
	if (likely(!is_idle_task(current)) || rcu_is_watching())
		return false;
	if (READ_ONCE(stp_state) == STP_STATE_RUNNING)
		stp_count_skipped(STP_SKIP_IDLE, hits);
	return true;
}

#endif
