/* The part "user_files": the files that process probes name, and the choice of processes. */
#ifndef STP_PROVIDERS_USER_H
#define STP_PROVIDERS_USER_H

#include "compat/basics.h"
#include "stp_user.h"

struct task_struct;

/* Whether a task is one of those that stp_user_process() described.  Context: any; the task is
 * `current`, has yet to run, or is locked with task_lock(). */
bool stp_user_wants(struct task_struct *task, s64 process);
bool stp_user_wants_own(s64 process); /* of `current` */

/* Set by the part "perf_counters", to fill in c->args from 1 on.  Context: it may sleep. */
extern void (*stp_user_read_counters)(u64 *values);

/* Does what a handler that reads user memory or counters could not, since it may sleep. */
void stp_prepare_user_hit(const struct stp_site *site, const u64 *regs, u64 *args);

#endif
