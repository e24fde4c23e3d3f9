#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/mm_types.h>
#include <linux/sort.h>

#include "providers/user/spots.h"
#include "providers/user/user.h"
#include "stp_context.h"

int stp_spots_make(const struct stp_site *sites, u32 count, struct stp_spot **spots)
{
	struct stp_duty *duties;
	u64 steps = 0;

	for (u32 i = 0; i < count; i++)
		steps += sites[i].at.uprobe.step_count;
	*spots = stp_alloc(steps * (sizeof(**spots) + sizeof(*duties)), -1, "process probes");
	if (!*spots)
		return -ENOMEM;
	duties = (struct stp_duty *)(*spots + steps);
	for (u32 i = 0, at = 0; i < count; i++)
		for (u32 n = 0; n < sites[i].at.uprobe.step_count; n++)
			duties[at++] = (struct stp_duty){ &sites[i], &sites[i].at.uprobe.steps[n] };
	sort(duties, steps, sizeof(*duties), stp_compare_duties, NULL);
	return stp_gather_spots(duties, steps, *spots);
}

const struct inode *stp_program_of(struct task_struct *task)
{
	const struct inode *inode = NULL;
	const struct file *program;

	rcu_read_lock();
	program = task->mm ? rcu_dereference(task->mm->exe_file) : NULL;
	if (program)
		inode = file_inode(program);
	rcu_read_unlock();
	return inode;
}

bool stp_spot_wants(const struct stp_spot *spot, struct task_struct *task)
{
	if (spot->program && spot->program != stp_program_of(task))
		return false;
	for (u32 i = 0; i < spot->count; i++)
		if (stp_user_wants(task, spot->duties[i].site->at.uprobe.process))
			return true;
	return false;
}
