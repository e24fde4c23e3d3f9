/* The part "uprobe", and what steps.c asks of the kernel.
 * Context, but for the part's hooks: the probed thread; it may sleep. */
#include <linux/fs.h>

#include "compat/memory.h"
#include "cpu/memory.h"
#include "providers/user/probed.h"
#include "providers/user/activations.h"
#include "providers/user/breakpoints.h"
#include "providers/user/return_spots.h"
#include "providers/user/user.h"
#include "stp_context.h"
#include "stp_module.h"

static struct stp_spot *spots;
static int spot_count;
static bool has_returns;

/* Reading a device's register can change it, so only memory is touched; and none that the program
 * fills on demand itself, perhaps in this very thread. */
static void fault_in_memory(unsigned long address)
{
	const struct vm_area_struct *area;
	struct page *page;
	bool is_memory;

	if (get_user_pages_fast_only(address, 1, 0, &page) == 1) {
		put_page(page);
		return;
	}
	if (mmap_read_lock_killable(current->mm))
		return;
	area = vma_lookup(current->mm, address);
	is_memory =
		area && !(area->vm_flags & (VM_IO | VM_PFNMAP | VM_UFFD_MISSING | VM_UFFD_MINOR));
	mmap_read_unlock(current->mm);
	if (is_memory)
		fault_in_readable((const char __user *)address, 1);
}

/* A handler cannot wait for a page, so bring in those that the arguments point at: a string literal
 * is often passed before anything has touched its page. */
void stp_prepare_user_hit(const struct stp_site *site, const u64 *regs, u64 *args)
{
	const u8 slots[] = { STP_POINTER_SLOTS(site->flags & STP_SITE_GO) };

	for (int i = 0; site->flags & STP_SITE_READS_USER && i < ARRAY_SIZE(slots); i++)
		if (regs[slots[i]] >= STP_LEAST_POINTER && regs[slots[i]] < TASK_SIZE)
			fault_in_memory(regs[slots[i]]);
	if (site->flags & STP_SITE_COUNTERS)
		stp_user_read_counters(args + 1);
}

u64 stp_user_word(u64 address, u32 size)
{
	const void __user *word = (const void __user *)address;
	u64 wide = 0;
	u32 narrow = 0;

	if (size == sizeof(wide))
		return get_user(wide, (const u64 __user *)word) ? 0 : wide;
	return get_user(narrow, (const u32 __user *)word) ? 0 : narrow;
}

u64 stp_own_thread_pointer(void)
{
	return stp_task_thread_pointer(current);
}

static int open_uprobes(const struct stp_site *sites, u32 count)
{
	spot_count = stp_spots_make(sites, count, &spots);
	for (u32 i = 0; i < count; i++)
		has_returns |= !!(sites[i].flags & STP_SITE_RETURN);
	for (int i = 0; i < spot_count; i++)
		if (!spots[i].is_plain)
			return stp_activations_open();
	return min(spot_count, 0);
}

static int arm_uprobes(void)
{
	return (has_returns ? stp_activations_follow_forks() : 0)
		       ?: stp_breakpoints_arm(spots, spot_count);
}

static void disarm_uprobes(void)
{
	stp_breakpoints_disarm();
	stp_return_spots_disarm();
	stp_activations_end();
}

static void close_uprobes(void)
{
	stp_activations_close();
	stp_free(spots);
}

STP_PART(uprobe) = {
	.name = "uprobe",
	.open = open_uprobes,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
	.close = close_uprobes,
};
