#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "providers/target_set.h"
#include "providers/user/user.h"
#include "providers/user/versions.h"
#include "stp_operations.h"

static u64 opened_at;

void (*stp_user_read_counters)(u64 *values);

static bool runs_program(struct mm_struct *mm, u32 program)
{
	const struct file *running;
	bool same;

	rcu_read_lock();
	running = rcu_dereference(mm->exe_file);
	same = running && stp_versions_include(program, file_inode(running));
	rcu_read_unlock();
	return same;
}

bool stp_user_wants(struct task_struct *task, s64 process)
{
	u32 pid = (u32)process;
	u32 program = (u64)process >> 32;

	if (!task->mm || (task->flags & PF_KTHREAD))
		return false;
	/* A process that is younger than the run has only come by the id of the one that was meant.
	 */
	if (pid)
		return stp_visible_pid(task) == pid && task->group_leader->start_time <= opened_at;
	if (!stp_target_set_admits(task))
		return false;
	return !program || runs_program(task->mm, program);
}

bool stp_user_wants_own(s64 process)
{
	return stp_user_wants(current, process);
}

STP_OPERATION(s64, stp_user_wants_current, struct stp_context *c, s64 process)
{
	return stp_user_wants(current, process);
}

/* Context, for the rest: a part's hooks. */
static int open_files(const struct stp_site *sites, u32 count)
{
	opened_at = ktime_get_ns();
	return 0;
}

static int receive_file(const void *data, u32 size)
{
	const struct stp_user_file *file = data;
	const struct stp_user_path *path = data;

	if (size == sizeof(*file))
		return stp_versions_add_file(file->count, file->fd);
	if (size <= sizeof(*path) || size > sizeof(*path) + PATH_MAX ||
	    ((const char *)data)[size - 1])
		return -EINVAL;
	return stp_versions_add_path(path->file, path->root, path->text);
}

STP_PART(user_files) = {
	.name = "user_files",
	.open = open_files,
	.start = stp_versions_follow,
	.disarm = stp_versions_stop,
	.close = stp_versions_close,
	.receive = receive_file,
};
