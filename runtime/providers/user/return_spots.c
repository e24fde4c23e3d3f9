#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/files.h"
#include "compat/memory.h"
#include "providers/user/probed.h"
#include "providers/user/breakpoints.h"
#include "providers/user/lookout.h"
#include "providers/user/return_spots.h"

#define MOST_SPOTS 65536

/* A worker sets the breakpoint while the thread waits inside a uprobe's handler, holding locks that
 * the worker may turn out to need.  So the wait has an end. */
#define LONGEST_WAIT (2 * HZ)

struct watch {
	struct hlist_node node;
	struct file *code;
	struct stp_duty duty;
	struct stp_spot spot;
	struct stp_breakpoint breakpoint;
	struct work_struct work;
	struct completion settled;
	bool is_stale;
};

static const struct stp_user_step returned = { .role = STP_USER_RETURNED };

/* Only ever added to while there are hits, so readers need no lock. */
static DEFINE_HASHTABLE(watches, 8);
static DEFINE_MUTEX(adding);
static u32 watch_count;

/* The file whose code is at the address, with a reference; NULL for generated code. */
static struct file *code_at(u64 address, u64 *offset)
{
	const struct vm_area_struct *area;
	struct file *code = NULL;

	if (mmap_read_lock_killable(current->mm))
		return NULL;
	area = vma_lookup(current->mm, address);
	if (area && area->vm_file &&
	    (area->vm_flags & (VM_EXEC | VM_WRITE | VM_MAYSHARE | VM_HUGETLB)) == VM_EXEC) {
		code = get_file(area->vm_file);
		*offset = address - area->vm_start + ((u64)area->vm_pgoff << PAGE_SHIFT);
	}
	mmap_read_unlock(current->mm);
	return code;
}

static bool can_be_probed(struct file *code, loff_t offset, const u64 *regs, u64 address)
{
	u8 stored[STP_LONGEST_INSTRUCTION] = { 0 }, mapped[STP_LONGEST_INSTRUCTION];
	ssize_t length = kernel_read(code, stored, sizeof(stored), &offset);

	if (length <= 0)
		return false;
	length -= copy_from_user(mapped, (const void __user *)address, length);
	return arch_is_as_stored(mapped, stored, length) &&
	       arch_holds_breakpoint(stored, arch_address_width(regs), arch_has_shadow_stack());
}

static struct watch *find(const struct stp_site *site, const struct file *code, u64 offset)
{
	const struct inode *program = stp_program_of(current);
	struct watch *watch;

	hash_for_each_possible_rcu(watches, watch, node, offset, true)
		if (watch->spot.offset == offset && !READ_ONCE(watch->is_stale) &&
		    file_inode(watch->code) == file_inode(code) && watch->spot.program == program &&
		    watch->spot.file == site->at.uprobe.file &&
		    watch->duty.site->at.uprobe.process == site->at.uprobe.process)
			return watch;
	return NULL;
}

static void set_breakpoint(struct work_struct *work)
{
	struct watch *watch = container_of(work, struct watch, work);

	stp_breakpoint_set(&watch->breakpoint, &watch->spot, file_inode(watch->code));
	stp_lookout_ask();
	complete_all(&watch->settled);
}

/* The spot may be in a library that every process maps, so it is for this program alone. */
static struct watch *add(const struct stp_site *site, struct file *code, u64 offset, bool is_fit)
{
	struct watch *watch = watch_count < MOST_SPOTS ? kzalloc(sizeof(*watch), GFP_KERNEL) : NULL;

	if (!watch)
		return NULL;
	watch_count++;
	watch->code = get_file(code);
	watch->duty = (struct stp_duty){ site, &returned };
	watch->spot = (struct stp_spot){
		.file = site->at.uprobe.file,
		.count = 1,
		.duties = &watch->duty,
		.offset = offset,
		.program = stp_program_of(current),
		.in_go = site->flags & STP_SITE_GO,
	};
	init_completion(&watch->settled);
	INIT_WORK(&watch->work, set_breakpoint);
	if (is_fit)
		queue_work(system_long_wq, &watch->work);
	else
		complete_all(&watch->settled);
	hash_add_rcu(watches, &watch->node, offset);
	return watch;
}

const bool *stp_watch_return_spot(const struct stp_site *site, const u64 *regs, u64 address)
{
	static const bool yes = true;
	struct watch *watch;
	struct file *code;
	u64 offset;

	code = code_at(address, &offset);
	if (!code)
		return NULL;
	watch = find(site, code, offset);
	if (!watch) {
		bool is_fit = can_be_probed(code, offset, regs, address);

		mutex_lock(&adding);
		watch = find(site, code, offset) ?: add(site, code, offset, is_fit);
		mutex_unlock(&adding);
	}
	fput(code);
	/* The kernel sets no breakpoint on an instruction while a thread is stopped at it. */
	if (!watch || wait_for_completion_killable_timeout(
			      &watch->settled, address == regs[STP_IP] ? 0 : LONGEST_WAIT) <= 0)
		return NULL;
	return watch->breakpoint.inode ? &yes : NULL;
}

void stp_return_spots_review(void)
{
	struct watch *watch;
	int bucket;

	/* Entries are published with hash_add_rcu(), and outlive the lookout. */
	hash_for_each(watches, bucket, watch, node) {
		const struct stp_file_news *news;

		/* Pairs with stp_breakpoint_set() in breakpoints.c. */
		if (!smp_load_acquire(&watch->breakpoint.inode))
			continue;
		news = stp_lookout_file(d_inode(file_user_path(watch->code)->dentry));
		if (news && (news->was_written ||
			     (news->may_differ && !mapping_mapped(watch->code->f_mapping)))) {
			WRITE_ONCE(watch->is_stale, true);
			stp_breakpoint_clear(&watch->breakpoint);
		}
	}
}

void stp_return_spots_disarm(void)
{
	struct hlist_node *next;
	struct watch *watch;
	int bucket;

	if (!watch_count)
		return;
	hash_for_each(watches, bucket, watch, node) {
		cancel_work_sync(&watch->work);
		stp_breakpoint_clear(&watch->breakpoint);
	}
	stp_uprobes_wait();
	hash_for_each_safe(watches, bucket, next, watch, node) {
		hash_del(&watch->node);
		fput(watch->code);
		kfree(watch);
	}
}
