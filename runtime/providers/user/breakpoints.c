#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "providers/attach.h"
#include "providers/user/breakpoints.h"
#include "providers/user/user.h"
#include "stp_context.h"

static struct stp_breakpoint *breakpoints;
static u32 breakpoint_count;

static const struct stp_place *place_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct stp_breakpoint, consumer)->place;
}

static int on_breakpoint(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer,
					       struct pt_regs *regs))
{
	stp_place_hit(place_of(consumer), regs);
	return 0;
}

/* Whether a thread of the one process that uses `mm` is wanted; or -1 if that cannot be told.  The
 * kernel holds a reference of its own while it asks.  Context: under RCU. */
static int wants_owner(struct mm_struct *mm, const struct stp_place *place)
{
	int wanted = -1;
#ifdef CONFIG_MEMCG
	struct task_struct *owner = rcu_dereference(mm->owner);

	if (!owner)
		return -1;
	task_lock(owner);
	if (owner->mm == mm && atomic_read(&mm->mm_users) <= get_nr_threads(owner) + 1)
		wanted = stp_place_wants(place, owner);
	task_unlock(owner);
#endif
	return wanted;
}

/* Context: under RCU. */
static bool wants_any_user(struct mm_struct *mm, const struct stp_place *place)
{
	struct task_struct *task;
	bool wanted = false;

	for_each_process(task) {
		/* A leader that has exited no longer shows whose memory its threads use. */
		if (READ_ONCE(task->mm) != mm && !(task->exit_state && !thread_group_empty(task)))
			continue;
		task_lock(task);
		wanted |= !task->mm || stp_place_wants(place, task);
		task_unlock(task);
	}
	return wanted;
}

/* Keeps breakpoints out of the processes that the script has no interest in.  The kernel asks
 * about each process that maps the file, and holds up every fork meanwhile, so a search of all
 * tasks is the last resort. */
static bool wants_breakpoint(STP_UPROBE_FILTER_PARAMETERS(struct uprobe_consumer *consumer,
							  struct mm_struct *mm))
{
	const struct stp_place *place = place_of(consumer);
	int wanted;

	if (current->mm == mm)
		return stp_place_wants(place, current);
	rcu_read_lock();
	wanted = wants_owner(mm, place);
	if (wanted < 0)
		wanted = wants_any_user(mm, place);
	rcu_read_unlock();
	return wanted;
}

int stp_breakpoint_set(struct stp_breakpoint *breakpoint, const struct stp_place *place,
		       struct inode *inode)
{
	*breakpoint = (struct stp_breakpoint){
		.consumer = { .handler = on_breakpoint, .filter = wants_breakpoint },
		.place = place,
	};
	breakpoint->handle =
		stp_uprobe_register(inode, place->offset, place->semaphore, &breakpoint->consumer);
	if (IS_ERR(breakpoint->handle))
		return PTR_ERR(breakpoint->handle);
	breakpoint->inode = inode;
	return 0;
}

void stp_breakpoint_clear(struct stp_breakpoint *breakpoint)
{
	if (breakpoint->inode)
		stp_uprobe_unregister(breakpoint->handle, breakpoint->inode,
				      breakpoint->place->offset, &breakpoint->consumer);
	breakpoint->inode = NULL;
}

static int arm_place(struct stp_breakpoint *breakpoint, const struct stp_place *place)
{
	const struct stp_site *site = place->duties[0].site;
	struct file *file = stp_user_file(place->file);
	int error;

	if (!file)
		return stp_attach_error(-ENOENT, site, "the loader did not pass its file");
	/* On overlayfs, it is the file beneath that processes have mapped. */
	error = stp_injected_fault("a uprobe")
			?: stp_breakpoint_set(breakpoint, place, d_real_inode(file->f_path.dentry));
	return error ? stp_attach_error(error, site, "the kernel refused the uprobe") : 0;
}

/* Places with hits go last, so that no call is seen to start before its end can be. */
int stp_breakpoints_arm(const struct stp_place *places, u32 count)
{
	int error = 0;

	breakpoints = stp_alloc((u64)count * sizeof(*breakpoints), -1, "process probes");
	if (!breakpoints)
		return -ENOMEM;
	breakpoint_count = count;
	for (int with_hits = 0; with_hits <= 1; with_hits++)
		for (u32 i = 0; !error && i < count && !stp_stopping(); i++)
			if (places[i].has_hits == with_hits)
				error = arm_place(&breakpoints[i], &places[i]);
	return error;
}

void stp_breakpoints_disarm(void)
{
	for (u32 i = 0; i < breakpoint_count; i++)
		stp_breakpoint_clear(&breakpoints[i]);
	stp_uprobes_wait();
	stp_free(breakpoints);
}
