/* --cgroup: see core/cgroup_scope.c.  A cgroup is known by its id, which is never used again. */
#include "bpf/library.h"
#include "stp_containers.h"

#define BY_NAME ((u64)STP_SCOPE_BY_NAME)

static u64 scope, level;

static u64 id_of(u64 cgroup)
{
	return PEEK(kernfs_node, id, PEEK(cgroup, kn, cgroup));
}

static u64 cgroup_of(u64 task)
{
	return PEEK(css_set, dfl_cgrp, PEEK(task_struct, cgroups, task));
}

bool stp_is_in_scope(u64 task)
{
	u64 own = cgroup_of(task);

	if (scope == BY_NAME)
		return stp_container_was_chosen(id_of(own));
	return !scope ||
	       (PEEK(cgroup, level, own) >= level &&
		id_of(stp_peek(own + level * 8, OFFSET_OF(cgroup, ancestors), 8)) == scope);
}

s64 stp_in_cgroup_scope(struct stp_context *c)
{
	if (stp_absent_task() || scope == BY_NAME)
		return stp_is_in_scope(stp_task());
	return scope && bpf_current_ancestor_cgroup(level) == scope;
}

STP_OPERATION(s64, stp_scope_id, struct stp_context *c)
{
	return (s64)scope;
}

STP_OPERATION(s64, stp_context_cgroup, struct stp_context *c)
{
	return (s64)id_of(cgroup_of(stp_task()));
}

/* The data is a descriptor of the loader's, which is the caller. */
static int receive_scope(const void *data, u32 size)
{
	if (*(const int *)data == STP_SCOPE_BY_NAME) {
		scope = BY_NAME;
		return 0;
	}
	u64 node = PEEK(inode, i_private, PEEK(file, f_inode, stp_file_at(*(const int *)data)));
	u64 cgroup = PEEK(kernfs_node, priv, node);

	level = PEEK(cgroup, level, cgroup);
	scope = id_of(cgroup);
	return scope ? 0 : -ENOENT;
}

STP_PART(cgroup_scope) = { .name = "cgroup_scope", .receive = receive_scope };
