#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "core/session.h"
#include "providers/user/probed.h"
#include "providers/attach.h"
#include "providers/user/breakpoints.h"
#include "providers/user/build_sum.h"
#include "providers/user/return_spots.h"
#include "providers/user/versions.h"
#include "stp_context.h"

/* All the spots of one file, in one inode. */
struct stp_breakpoint_set {
	struct stp_breakpoint_set *next_cleared;
	u32 count;
	struct stp_breakpoint breakpoints[];
};

static const struct stp_spot *spots; /* in the order of their files */
static u32 spot_count;
static struct stp_breakpoint_set *cleared; /* hits may still be using these */

static const struct stp_spot *spot_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct stp_breakpoint, consumer)->spot;
}

static int on_breakpoint(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer,
					       struct pt_regs *regs))
{
	stp_spot_hit(spot_of(consumer), (u64 *)regs);
	return 0;
}

/* Whether a thread of the one process that uses `mm` is wanted; or -1 if that cannot be told.  The
 * kernel holds a reference of its own while it asks.  Context: under RCU. */
static int wants_owner(struct mm_struct *mm, const struct stp_spot *spot)
{
	int wanted = -1;
#ifdef CONFIG_MEMCG
	struct task_struct *owner = rcu_dereference(mm->owner);

	if (!owner)
		return -1;
	task_lock(owner);
	if (owner->mm == mm && atomic_read(&mm->mm_users) <= get_nr_threads(owner) + 1)
		wanted = stp_spot_wants(spot, owner);
	task_unlock(owner);
#endif
	return wanted;
}

/* Context: under RCU. */
static bool wants_any_user(struct mm_struct *mm, const struct stp_spot *spot)
{
	struct task_struct *task;
	bool wanted = false;

	for_each_process(task) {
		/* A leader that has exited no longer shows whose memory its threads use. */
		if (READ_ONCE(task->mm) != mm && !(task->exit_state && !thread_group_empty(task)))
			continue;
		task_lock(task);
		wanted |= !task->mm || stp_spot_wants(spot, task);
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
	const struct stp_spot *spot = spot_of(consumer);
	int wanted;

	if (current->mm == mm)
		return stp_spot_wants(spot, current);
	rcu_read_lock();
	wanted = wants_owner(mm, spot);
	if (wanted < 0)
		wanted = wants_any_user(mm, spot);
	rcu_read_unlock();
	return wanted;
}

int stp_breakpoint_set(struct stp_breakpoint *breakpoint, const struct stp_spot *spot,
		       struct inode *inode)
{
	*breakpoint = (struct stp_breakpoint){
		.consumer = { .handler = on_breakpoint, .filter = wants_breakpoint },
		.spot = spot,
	};
	breakpoint->handle =
		stp_uprobe_register(inode, spot->offset, spot->semaphore, &breakpoint->consumer);
	if (IS_ERR(breakpoint->handle))
		return PTR_ERR(breakpoint->handle);

	/* Pairs with stp_return_spots_review() in return_spots.c, which may then use the handle. */
	smp_store_release(&breakpoint->inode, inode);
	return 0;
}

void stp_breakpoint_clear(struct stp_breakpoint *breakpoint)
{
	if (breakpoint->inode)
		stp_uprobe_unregister(breakpoint->handle, breakpoint->inode,
				      breakpoint->spot->offset, &breakpoint->consumer);
	breakpoint->inode = NULL;
}

static const struct stp_spot *spots_of(u32 file, u32 *count)
{
	const struct stp_spot *first = spots, *end = spots + spot_count;

	while (first < end && first->file != file)
		first++;
	for (*count = 0; first + *count < end && first[*count].file == file;)
		++*count;
	return first;
}

/* A file can be patched and keep its build id, so the probed instructions count too. */
static u64 sum_file(u32 number, struct file *file)
{
	u64 size = i_size_read(file_inode(file)), sum;
	u32 count;
	const struct stp_spot *spot = spots_of(number, &count);

	for (sum = count ? stp_build_sum(file) : 0; count--; spot++)
		sum = stp_sum_bytes(sum, file, spot->offset,
				    min_t(u64, size - spot->offset, STP_LONGEST_INSTRUCTION));
	return sum;
}

static void clear_set(struct stp_breakpoint_set *set)
{
	for (u32 i = 0; i < set->count; i++)
		stp_breakpoint_clear(&set->breakpoints[i]);
	set->next_cleared = cleared;
	cleared = set;
}

static int arm_spot(struct stp_breakpoint *breakpoint, const struct stp_spot *spot,
		    struct inode *inode, bool is_first)
{
	int error = (is_first ? stp_injected_fault("a uprobe") : 0)
			    ?: stp_breakpoint_set(breakpoint, spot, inode);

	return error && is_first ? stp_attach_error(error, spot->duties[0].site,
						    "the kernel refused the uprobe")
				 : error;
}

/* Spots with hits go last, so that no call is seen to start before its end can be. */
static struct stp_breakpoint_set *make_set(u32 number, struct inode *inode, bool is_first)
{
	struct stp_breakpoint_set *set;
	int error = 0;
	u32 count;
	const struct stp_spot *own = spots_of(number, &count);
	u64 size = struct_size(set, breakpoints, count);

	if (!count)
		return NULL;
	set = is_first ? stp_alloc(size, -1, "process probes") : stp_alloc_quietly(size);
	if (!set)
		return ERR_PTR(-ENOMEM);
	memset(set, 0, size);
	set->count = count;
	for (int with_hits = 0; with_hits <= 1; with_hits++)
		for (u32 i = 0; !error && i < count && !stp_stopping(); i++)
			if (own[i].has_hits == with_hits)
				error = arm_spot(&set->breakpoints[i], &own[i], inode, is_first);
	if (error)
		clear_set(set);
	return error ? ERR_PTR(error) : set;
}

static void free_cleared(void)
{
	if (cleared)
		stp_uprobes_wait();
	while (cleared) {
		struct stp_breakpoint_set *set = cleared;

		cleared = set->next_cleared;
		stp_free(set);
	}
}

static void review(void)
{
	free_cleared();
	stp_return_spots_review();
}

int stp_breakpoints_arm(const struct stp_spot *all, u32 count)
{
	static const struct stp_prober prober = { sum_file, make_set, clear_set, review };

	spots = all;
	spot_count = count;
	return stp_versions_probe(&prober, count ? all[count - 1].file : 0);
}

void stp_breakpoints_disarm(void)
{
	stp_versions_stop();
	free_cleared();
}
