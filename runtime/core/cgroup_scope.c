/* --cgroup: the script's hot handlers run only for the tasks in one cgroup and below it. */
#include <linux/cgroup.h>

#include "core/cgroup_scope.h"
#include "core/task.h"
#include "stp_context.h"
#include "stp_module.h"

#ifdef CONFIG_CGROUPS
static struct cgroup *scope __read_mostly;

int stp_cgroup_scope_admits(struct task_struct *task)
{
	/* Interrupts are off, which holds up a grace period. */
	return !scope || cgroup_is_descendant(rcu_dereference_raw(task->cgroups)->dfl_cgrp, scope);
}

s64 stp_in_cgroup_scope(struct stp_context *c)
{
	return scope && stp_cgroup_scope_admits(stp_task());
}

/* The data is a descriptor of the loader's, which is the caller. */
static int receive_scope(const void *data, u32 size)
{
	struct cgroup *found;

	if (size != sizeof(int) || scope)
		return -EINVAL;
	found = cgroup_get_from_fd(*(const int *)data);
	if (IS_ERR(found))
		return PTR_ERR(found);
	scope = found;
	return 0;
}

static void close_scope(void)
{
	if (scope)
		cgroup_put(scope);
	scope = NULL;
}
#else
int stp_cgroup_scope_admits(struct task_struct *task)
{
	return 1;
}

s64 stp_in_cgroup_scope(struct stp_context *c)
{
	return 0;
}

static int receive_scope(const void *data, u32 size)
{
	return -EOPNOTSUPP;
}

static void close_scope(void)
{
}
#endif

STP_PART(cgroup_scope) = {
	.name = "cgroup_scope",
	.receive = receive_scope,
	.close = close_scope,
};
