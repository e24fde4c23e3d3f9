/* Who is running: tapsets/identity.stp.  Ids are as core/namespace.h describes them. */
#include "bpf/library.h"
#include "data/result.h"
#include "stp_event.h"

#define OVERFLOW_ID 65534

u64 stp_pid_namespace;

static u64 first_namespace, target_start;
static u64 chosen_pids, chosen_users; /* by --target-namespaces; the loader holds them */

/* The struct upid that a struct pid has for a level of namespaces. */
static u64 number_at(u64 pid, u64 level)
{
	return pid + OFFSET_OF(pid, numbers) + level * SIZE_OF(upid);
}

static u64 namespace_of(u64 task)
{
	u64 pid = PEEK(task_struct, thread_pid, task);

	return pid ? PEEK(upid, ns, number_at(pid, PEEK(pid, level, pid))) : 0;
}

static noinline s64 id_in(u64 namespace, u64 task, s64 type)
{
	u64 level = PEEK(pid_namespace, level, namespace);
	u64 pid = type == ENUMERATOR(PIDTYPE_PID)
			  ? PEEK(task_struct, thread_pid, task)
			  : stp_peek(PEEK(task_struct, signal, task),
				     OFFSET_OF(signal_struct, pids) + type * 8, 8);

	if (!pid || !namespace || level > PEEK(pid, level, pid) ||
	    PEEK(upid, ns, number_at(pid, level)) != namespace)
		return 0;
	return (s64)PEEK(upid, nr, number_at(pid, level));
}

noinline s64 stp_visible_id(u64 task, int of_process)
{
	s64 own = (s64)(of_process ? PEEK(task_struct, tgid, task) : PEEK(task_struct, pid, task));

	if (!stp_pid_namespace)
		return own;
	return id_in(stp_pid_namespace, task,
		     of_process ? ENUMERATOR(PIDTYPE_TGID) : ENUMERATOR(PIDTYPE_PID))
		       ?: -own;
}

STP_OPERATION(s64, stp_task_of_id, struct stp_context *c, s64 id)
{
	u64 namespace = (id > 0 ? stp_pid_namespace : 0) ?: first_namespace;
	u64 pid = stp_xarray_load(namespace + OFFSET_OF(pid_namespace, idr.idr_rt),
				  id < 0 ? -id : id);
	u64 link = stp_peek(pid, OFFSET_OF(pid, tasks), 8);

	return link ? (s64)link - OFFSET_OF(task_struct, pid_links) : 0;
}

u64 stp_next_thread(u64 after)
{
	return stp_xarray_next(first_namespace + OFFSET_OF(pid_namespace, idr.idr_rt), after + 1);
}

/* Context: the loader's own thread. */
int stp_meet_loader(void)
{
	u64 task = stp_task(), namespace = namespace_of(task);

	first_namespace = PEEK(upid, ns, number_at(OF_TASK(thread_pid), 0));
	HEADER->landmark = first_namespace;
	stp_pid_namespace = namespace == first_namespace ? 0 : namespace;
	HEADER->loader_uid = (s64)PEEK(cred, uid, OF_TASK(cred));
	if (!HEADER->target)
		return 0;
	task = stp_task_of_id(NULL, HEADER->target);
	if (!task)
		return stp_start_error(-ESRCH, "there is no process %lld", HEADER->target);
	target_start = PEEK(task_struct, start_time, task);
	return 0;
}

STP_OPERATION(s64, stp_pid, struct stp_context *c)
{
	return stp_pid_namespace ? stp_visible_id(stp_task(), 1) : OF_TASK(tgid);
}

STP_OPERATION(s64, stp_tid, struct stp_context *c)
{
	return stp_pid_namespace ? stp_visible_id(stp_task(), 0) : OF_TASK(pid);
}

STP_OPERATION(s64, stp_cpu, struct stp_context *c)
{
	return bpf_get_smp_processor_id();
}

STP_OPERATION(s64, stp_task_current, struct stp_context *c)
{
	return (s64)stp_task();
}

STP_OPERATION(s64, stp_visible_namespace, struct stp_context *c)
{
	return (s64)stp_pid_namespace;
}

STP_INLINE char *put_own_name(char *at)
{
	((stp_word *)at)[0] = WORD_OF_TASK(comm, 0);
	((stp_word *)at)[1] = WORD_OF_TASK(comm, 8) & ~0ULL >> 8;
	return at;
}

char *stp_put_procname(char *at)
{
	u64 ends = stp_word_ends(*(stp_word *)put_own_name(at));

	if (!ends)
		ends = stp_word_ends(*(stp_word *)(at += sizeof(stp_word)));
	return stp_past_end(at, ends);
}

STP_OPERATION(const char *, stp_execname, struct stp_context *c, char *out)
{
	char name[STP_PROCNAME_SIZE];

	if (stp_module.limits.string_size < STP_PROCNAME_SIZE)
		return stp_string_take(out, put_own_name(name));
	return put_own_name(out);
}

/* Once a task has been reaped, nothing keeps its pointer to its parent up to date. */
static u64 parent(void)
{
	return OF_TASK(thread_pid) ? OF_TASK(real_parent) : 0;
}

STP_OPERATION(const char *, stp_pexecname, struct stp_context *c, char *out)
{
	char name[STP_PROCNAME_SIZE] = "";

	if (parent())
		bpf_probe_read_kernel(name, sizeof(name) - 1,
				      parent() + OFFSET_OF(task_struct, comm));
	return stp_string_take(out, name);
}

STP_OPERATION(s64, stp_ppid, struct stp_context *c)
{
	return stp_visible_id(parent(), 1);
}

static s64 visible_group(s64 type)
{
	u64 task = stp_task();
	s64 first = id_in(first_namespace, task, type);

	return stp_pid_namespace ? id_in(stp_pid_namespace, task, type) ?: -first : first;
}

STP_OPERATION(s64, stp_pgrp, struct stp_context *c)
{
	return visible_group(ENUMERATOR(PIDTYPE_PGID));
}

STP_OPERATION(s64, stp_sid, struct stp_context *c)
{
	return visible_group(ENUMERATOR(PIDTYPE_SID));
}

#define OWN_ID(name, task, type)                                                                   \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return id_in(chosen_pids ?: namespace_of(stp_task()), task, ENUMERATOR(type));     \
	}

OWN_ID(pid, stp_task(), PIDTYPE_TGID)
OWN_ID(tid, stp_task(), PIDTYPE_PID)
OWN_ID(pgrp, stp_task(), PIDTYPE_PGID)
OWN_ID(sid, stp_task(), PIDTYPE_SID)
OWN_ID(ppid, parent(), PIDTYPE_TGID)

/* What an id of the first user namespace is in the one in question.  A long map is kept apart. */
static s64 mapped_id(s64 map_offset, u32 id)
{
	u64 map = (chosen_users ?: PEEK(cred, user_ns, OF_TASK(cred))) + map_offset;
	u64 count = PEEK(uid_gid_map, nr_extents, map), size = SIZE_OF(uid_gid_extent);
	u64 extent = count * size <= (u64)SIZE_OF_MEMBER(uid_gid_map, extent)
			     ? map + OFFSET_OF(uid_gid_map, extent)
			     : PEEK(uid_gid_map, forward, map);

	for (; count--; extent += size) {
		u32 step = id - PEEK(uid_gid_extent, lower_first, extent);

		if (step < PEEK(uid_gid_extent, count, extent))
			return (s64)PEEK(uid_gid_extent, first, extent) + step;
	}
	return OVERFLOW_ID;
}

#define CREDENTIAL(name, map)                                                                      \
	STP_OPERATION(s64, stp_##name, struct stp_context *c)                                      \
	{                                                                                          \
		return (s64)PEEK(cred, name, OF_TASK(cred));                                       \
	}                                                                                          \
                                                                                                   \
	STP_OPERATION(s64, stp_ns_##name, struct stp_context *c)                                   \
	{                                                                                          \
		return mapped_id(OFFSET_OF(user_namespace, map), stp_##name(c));                   \
	}

CREDENTIAL(uid, uid_map)
CREDENTIAL(euid, uid_map)
CREDENTIAL(gid, gid_map)
CREDENTIAL(egid, gid_map)

STP_OPERATION(s64, stp_chosen_namespace, struct stp_context *c, s64 of_users)
{
	return (s64)(of_users ? chosen_users : chosen_pids);
}

static int choose_namespaces(const void *data, u32 size)
{
	u64 task = size == sizeof(s32) ? stp_task_of_id(NULL, *(const s32 *)data) : 0;

	chosen_pids = namespace_of(task);
	chosen_users = PEEK(cred, user_ns, PEEK(task_struct, real_cred, task));
	return chosen_pids ? 0 : -ESRCH;
}

STP_PART(namespaces) = { .name = "namespaces", .receive = choose_namespaces };

STP_OPERATION(s64, stp_loader_pid, struct stp_context *c)
{
	return HEADER->loader_pid;
}

STP_OPERATION(s64, stp_is_myproc, struct stp_context *c)
{
	return stp_euid(c) == HEADER->loader_uid;
}

/* Once the target has ended, the kernel may give its id to a stranger. */
static noinline s64 id_of_ended_target(void)
{
	static int told;
	u64 holder = stp_task_of_id(NULL, HEADER->target);

	if (!holder || PEEK(task_struct, start_time, holder) == target_start || stp_stopping())
		return HEADER->target;
	if (!__atomic_exchange_n(&told, 1, __ATOMIC_RELAXED))
		stp_notice(
			"process %lld has ended and another has its id, so meanwhile target() is "
			"%d, which is no process",
			HEADER->target, STP_PID_LIMIT);
	return STP_PID_LIMIT;
}

STP_OPERATION(s64, stp_target, struct stp_context *c)
{
	return READ_ONCE(HEADER->target_has_ended) ? id_of_ended_target() : HEADER->target;
}

STP_OPERATION(const char *, stp_own_module_name, struct stp_context *c, char *out)
{
	return result_text(out, HEADER->name);
}
