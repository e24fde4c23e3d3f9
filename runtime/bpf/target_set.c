/* The target and its descendants, with a bit for each process id: see providers/target_set.c.  Here
 * the ids are those that scripts see, since a process outside their namespace can be no member. */
#include "bpf/library.h"

u64 *stp_target_set;
static u32 is_complete;

STP_OPERATION(s64, stp_target_set_has, struct stp_context *c, s64 pid)
{
	return stp_target_set && stp_is_member(pid);
}

/* The least member above `pid`, or 0. */
STP_OPERATION(s64, stp_target_set_next, struct stp_context *c, s64 pid)
{
	for (u64 id = pid + 1; stp_target_set && id < STP_PID_LIMIT; id = (id | 63) + 1)
		if (stp_target_set[id / 64] >> id % 64)
			return (s64)id + __builtin_ctzll(stp_target_set[id / 64] >> id % 64);
	return 0;
}

static void mark(u64 id, bool is_member)
{
	if (id >= STP_PID_LIMIT)
		return;
	if (is_member)
		__atomic_fetch_or(&stp_target_set[id / 64], 1ULL << id % 64, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(&stp_target_set[id / 64], ~(1ULL << id % 64), __ATOMIC_RELAXED);
}

/* Context: the tracepoint sched_process_fork. */
void stp_target_set_fork(struct stp_context *c)
{
	/* Until then the search may be about to find both.  Pairs with arm_set(). */
	bool may_clear = __atomic_load_n(&is_complete, __ATOMIC_ACQUIRE);
	bool is_member = stp_target_set_has(c, stp_visible_id(c->args[0], 1));
	u64 child = c->args[1];

	if (stp_target_set && PEEK(task_struct, group_leader, child) == child &&
	    (is_member || may_clear))
		mark(stp_visible_id(child, 1), is_member);
}

/* The loader may have been started by its own target, such as a shell, and is left out. */
static bool descends_from_target(u64 task)
{
	for (s64 id; (id = stp_visible_id(task, 1)) > 0;
	     task = PEEK(task_struct, real_parent, task))
		if (id == HEADER->target || id == HEADER->loader_pid)
			return id == HEADER->target;
	return false;
}

static int open_set(const struct stp_site *sites, u32 count)
{
	if (!HEADER->target)
		return 0;
	stp_target_set = stp_alloc(STP_PID_LIMIT / 8, -1, "the target's descendants");
	return stp_target_set ? 0 : -ENOMEM;
}

/* A list of tasks could change while the desk pauses, so the loader sends the ids to look at. */
static int receive_ids(const void *data, u32 size)
{
	for (const s32 *id = data; stp_target_set && id < (const s32 *)data + size / sizeof(*id);
	     id++)
		if (descends_from_target(stp_task_of_id(NULL, *id)))
			mark(*id, true);
	return 0;
}

static int arm_set(void)
{
	if (stp_target_set)
		mark(HEADER->target, true);
	__atomic_store_n(&is_complete, true, __ATOMIC_RELEASE); /* for stp_target_set_fork() */
	return 0;
}

STP_PART(target_set) = {
	.name = "target_set",
	.open = open_set,
	.arm = arm_set,
	.receive = receive_ids,
};
