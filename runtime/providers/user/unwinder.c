#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "core/hit.h"
#include "providers/arch/x86_64/uprobe.h"
#include "providers/user/unwinder.h"
#include "stp_user.h"

#define KEY(slot) ((slot) | ~0ULL << 47)

static bool has_site(const struct stp_site *sites, u32 count, const struct stp_site *site)
{
	for (u32 i = 0; i < count; i++)
		if (!memcmp(sites[i].values, site->values, sizeof(site->values)))
			return true;
	return false;
}

/* With no `made`, it only counts, and may count a place twice. */
static u32 list_places(const struct stp_site *sites, u32 count, struct stp_site *made)
{
	const struct stp_site *last = NULL;
	u32 found = 0;

	for (const struct stp_site *site = sites; site < sites + count; site++) {
		struct stp_site place = { .point = "the program's exception handling" };
		const char *text = site->text;
		int length;
		char kind;

		place.values[STP_USER_PROCESS] = site->values[STP_USER_PROCESS];
		if (!text || (last && last->text == text &&
			      last->values[STP_USER_PROCESS] == place.values[STP_USER_PROCESS]))
			continue;
		last = site;
		for (; sscanf(text, " %c %lld %lld%n", &kind, &place.values[STP_USER_FILE],
			      &place.values[STP_USER_OFFSET], &length) == 3;
		     text += length) {
			place.text = kind == STP_USER_CATCH ? "catch" : NULL;
			if (!made)
				found++;
			else if (!has_site(made, found, &place))
				made[found++] = place;
		}
	}
	return found;
}

int stp_unwinder_sites(const struct stp_site *sites, u32 count, struct stp_site **made)
{
	u64 most = list_places(sites, count, NULL);

	*made = NULL;
	if (!most)
		return 0;
	*made = stp_alloc(most * sizeof(**made), -1, "process probes");
	return *made ? list_places(sites, count, *made) : -ENOMEM;
}

/* The kernel does not export the trampoline's address, but no other mapping looks like its page. */
static bool is_trampoline(unsigned long address)
{
	const unsigned long flags = VM_EXEC | VM_IO | VM_DONTCOPY;
	struct vm_area_struct *area;
	bool found;

	if (!address || !PAGE_ALIGNED(address))
		return false;
	mmap_read_lock(current->mm);
	area = find_vma(current->mm, address);
	found = area && area->vm_start == address && !area->vm_file &&
		(area->vm_flags & flags) == flags;
	mmap_read_unlock(current->mm);
	return found;
}

static void put_back(const struct return_instance *call, u32 width, struct stp_thread_store *store)
{
	void __user *slot = (void __user *)call->stack;
	unsigned long address = 0, *kept;

	if (copy_from_user(&address, slot, width) || !is_trampoline(address) ||
	    copy_to_user(slot, &call->orig_ret_vaddr, width))
		return;
	kept = stp_thread_store_find(store, KEY(call->stack))
		       ?: stp_thread_store_take(store, KEY(call->stack));
	if (kept)
		*kept = address;
	else
		stp_count_skipped(STP_SKIP_NO_SLOT, 1);
}

static void replace_again(const struct return_instance *call, u32 width, unsigned long trampoline)
{
	void __user *slot = (void __user *)call->stack;
	unsigned long address = 0;

	if (copy_from_user(&address, slot, width) || address != call->orig_ret_vaddr)
		return;
	if (copy_to_user(slot, &trampoline, width))
		stp_count_skipped(STP_SKIP_MISSED, 1);
}

/* The kernel's list keeps the calls that an exception or a longjmp() has ended, until a later call
 * or return shows them to be gone.  Those below the stack pointer are such. */
void stp_unwinder_hit(const struct stp_site *site, struct pt_regs *regs,
		      struct stp_thread_store *store)
{
	const struct return_instance *call = current->utask->return_instances;
	u32 width = arch_address_width(regs);

	for (; call; call = call->next) {
		bool is_alive = call->stack >= user_stack_pointer(regs);
		unsigned long *kept;

		if (!site->text) {
			if (is_alive)
				put_back(call, width, store);
		} else if ((kept = stp_thread_store_find(store, KEY(call->stack)))) {
			if (is_alive)
				replace_again(call, width, *kept);
			stp_thread_store_release(kept);
		}
	}
}
