/* Hooks that can fire on an idle CPU, where RCU protects nothing. */
#ifndef STP_PROVIDERS_WATCHING_H
#define STP_PROVIDERS_WATCHING_H

#include <linux/rcupdate.h>
#include <linux/sched.h>

/* True if no handler may run here.  Outside the idle task, RCU stops watching only in code that
 * cannot be probed, so the call is seldom needed.  Context: any. */
static __always_inline bool stp_rcu_is_idle(void)
{
	return unlikely(is_idle_task(current)) && !rcu_is_watching();
}

#endif
