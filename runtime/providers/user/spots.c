#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/mm_types.h>
#include <linux/sort.h>

#include "providers/user/spots.h"
#include "providers/user/user.h"
#include "stp_context.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_spots(const struct stp_duty *a, const struct stp_duty *b)
{
	return COMPARE(a->site->at.uprobe.file, b->site->at.uprobe.file)
		       ?: COMPARE(a->step->offset, b->step->offset);
}

static int compare_duties(const void *left, const void *right)
{
	const struct stp_duty *a = left, *b = right;

	return compare_spots(a, b) ?: COMPARE(a->step->role, b->step->role)
		       ?: COMPARE(a->site, b->site);
}

/* Many functions may end in a jump to the same one, and each asks for the same steps there. */
static bool is_redundant(const struct stp_duty *duty, const struct stp_duty *last)
{
	return duty->step->role != STP_USER_HIT && !compare_spots(duty, last) &&
	       !memcmp(duty->step, last->step, sizeof(*duty->step)) &&
	       duty->site->at.uprobe.process == last->site->at.uprobe.process;
}

static void add_duty(struct stp_spot *spot, const struct stp_duty *duty)
{
	const struct stp_site *site = duty->site;

	if (!spot->count++) {
		spot->file = site->at.uprobe.file;
		spot->offset = duty->step->offset;
		spot->duties = duty;
		spot->is_plain = true;
	}
	spot->is_plain &= site->at.uprobe.step_count == 1;
	spot->in_go |= !!(site->flags & STP_SITE_GO);
	if (duty->step->role == STP_USER_HIT) {
		spot->has_hits = true;
		spot->semaphore = site->at.uprobe.semaphore ?: spot->semaphore;
	}
}

int stp_spots_make(const struct stp_site *sites, u32 count, struct stp_spot **spots)
{
	struct stp_duty *duties;
	u64 steps = 0;
	int made = 0;

	for (u32 i = 0; i < count; i++)
		steps += sites[i].at.uprobe.step_count;
	*spots = stp_alloc(steps * (sizeof(**spots) + sizeof(*duties)), -1, "process probes");
	if (!*spots)
		return -ENOMEM;
	duties = (struct stp_duty *)(*spots + steps);
	for (u32 i = 0, at = 0; i < count; i++)
		for (u32 n = 0; n < sites[i].at.uprobe.step_count; n++)
			duties[at++] = (struct stp_duty){ &sites[i], &sites[i].at.uprobe.steps[n] };
	sort(duties, steps, sizeof(*duties), compare_duties, NULL);
	for (u64 i = 0, kept = 0; i < steps; i++) {
		if (kept && is_redundant(&duties[i], &duties[kept - 1]))
			continue;
		made += !kept || compare_spots(&duties[kept - 1], &duties[i]);
		duties[kept] = duties[i];
		add_duty(&(*spots)[made - 1], &duties[kept++]);
	}
	return made;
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
