#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "functions/target_set.h"
#include "providers/user/user.h"

static struct file **files;
static u32 file_count, file_room;
static u64 opened_at;

void (*stp_user_read_counters)(u64 *values);

struct file *stp_user_file(s64 number)
{
	return number > 0 && number <= smp_load_acquire(&file_count) ? files[number - 1] : NULL;
}

static bool runs_program(struct mm_struct *mm, const struct file *program)
{
	const struct file *running;
	bool same;

	rcu_read_lock();
	running = rcu_dereference(mm->exe_file);
	same = running && program && file_inode(running) == file_inode(program);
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
	return !program || runs_program(task->mm, stp_user_file(program));
}

STP_FUNCTION(s64, stp_user_wants_current, struct stp_context *c, s64 process)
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
	struct stp_user_file given;

	if (size != sizeof(given))
		return -EINVAL;
	memcpy(&given, data, sizeof(given));
	if (!files) {
		files = stp_alloc((u64)given.count * sizeof(*files), -1, "the probed files");
		if (!files)
			return -ENOMEM;
		file_room = given.count;
	}
	if (file_count == file_room)
		return -EINVAL;
	files[file_count] = fget(given.fd);
	if (!files[file_count])
		return -EBADF;
	/* Pairs with the read in stp_user_file(). */
	smp_store_release(&file_count, file_count + 1);
	return 0;
}

static void close_files(void)
{
	while (file_count)
		fput(files[--file_count]);
	stp_free(files);
}

STP_PART(user_files) = {
	.name = "user_files",
	.open = open_files,
	.close = close_files,
	.receive = receive_file,
};
