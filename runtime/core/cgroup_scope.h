/* The cgroup that a run is limited to. */
#ifndef STP_CORE_CGROUP_SCOPE_H
#define STP_CORE_CGROUP_SCOPE_H

struct task_struct;

/* Nonzero if the task is in it, or there is none.  Context: a handler. */
int stp_cgroup_scope_admits(struct task_struct *task);

#endif
