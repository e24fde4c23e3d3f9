/* --cgroup: the script's hot handlers run only for the tasks in one cgroup and below it. */
#include <linux/cgroup.h>

#include "core/cgroup_scope.h"
#include "core/task.h"
#include "stp_containers.h"
#include "stp_context.h"
#include "stp_module.h"
#include "stp_operations.h"

#ifdef CONFIG_CGROUPS
static struct cgroup *scope __read_mostly;
static s64 scope_id __read_mostly; /* or 0, or STP_SCOPE_BY_NAME */

int stp_cgroup_scope_admits(struct task_struct *task)
{
	/* Interrupts are off, which holds up a grace period. */
	struct cgroup *own = rcu_dereference_raw(task->cgroups)->dfl_cgrp;

	return scope ? cgroup_is_descendant(own, scope)
		     : !scope_id || stp_container_was_chosen(cgroup_id(own));
}

s64 stp_in_cgroup_scope(struct stp_context *c)
{
	return scope_id && stp_cgroup_scope_admits(stp_task());
}

STP_OPERATION(s64, stp_scope_id, struct stp_context *c)
{
	return scope_id;
}

/* The data is a descriptor of the loader's, which is the caller. */
static int receive_scope(const void *data, u32 size)
{
	struct cgroup *found;

	if (size != sizeof(int) || scope_id)
		return -EINVAL;
	if (*(const int *)data == STP_SCOPE_BY_NAME) {
		scope_id = STP_SCOPE_BY_NAME;
		return 0;
	}
	found = cgroup_get_from_fd(*(const int *)data);
	if (IS_ERR(found))
		return PTR_ERR(found);
	scope = found;
	scope_id = cgroup_id(found);
	return 0;
}

static void close_scope(void)
{
	if (scope)
		cgroup_put(scope);
	scope = NULL;
	scope_id = 0;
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

STP_OPERATION(s64, stp_scope_id, struct stp_context *c)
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
