/* What a page of a mapped file holds, if the current process has not touched it yet. */
#include <linux/fs.h>

#include "compat/memory.h"
#include "cpu/memory.h"
#include "stp_operations.h"
#include "stp_values.h"

/* Unlocking may wake a waiter, which is safe only where the task holds no lock of the kernel's.
 * A real-time kernel also turns interrupts on as it does so. */
static bool may_lock(const struct stp_context *c)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return c->may_sleep;
	return !stp_in_nmi() &&
	       (c->may_sleep || (c->site->flags & (STP_SITE_USER | STP_SITE_SYSCALL)) ||
		(c->regs && stp_are_users(c->regs)));
}

/* A private mapping that has been written to may have its own copy of the page, out on swap.  While
 * a page is being moved there, its entry is empty but locked. */
static bool has_no_entry(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgd = pgd_offset(mm, address);
	p4d_t *p4d = pgd_none(*pgd) ? NULL : p4d_offset(pgd, address);
	pud_t *pud = !p4d || p4d_none(*p4d) ? NULL : pud_offset(p4d, address);
	pmd_t pmd;
	bool is_empty;

	if (!pud || pud_none(*pud))
		return true;
	if (pud_leaf(*pud))
		return false;
	pmd = READ_ONCE(*pmd_offset(pud, address));
	if (pmd_none(pmd))
		return true;
	if (!pmd_present(pmd) || pmd_leaf(pmd) || !spin_trylock(pte_lockptr(mm, &pmd)))
		return false;
	is_empty = pte_none(*pte_offset_kernel(&pmd, address));
	spin_unlock(pte_lockptr(mm, &pmd));
	return is_empty;
}

static bool copy_cached_page(struct mm_struct *mm, void *to, unsigned long address, size_t length)
{
	struct vm_area_struct *area = find_vma(mm, address);
	struct page *page;
	pgoff_t index;
	bool is_ready;

	if (!area || address < area->vm_start || !area->vm_file ||
	    (area->vm_flags & (VM_READ | VM_SPECIAL | VM_HUGETLB | VM_DONTDUMP)) != VM_READ ||
	    !S_ISREG(file_inode(area->vm_file)->i_mode) ||
	    (area->anon_vma && !has_no_entry(mm, address)))
		return false;
	index = area->vm_pgoff + ((address - area->vm_start) >> PAGE_SHIFT);
	page = stp_cached_page(area->vm_file->f_mapping, index);
	if (!page)
		return false;
	is_ready = PageUptodate(page) &&
		   stp_try_read(to, (s64)page_address(page) + offset_in_page(address), length, 0);
	put_page(page);
	return is_ready;
}

int stp_read_untouched(void *to, u64 address, u64 length)
{
	const struct stp_context *c = stp_contexts[raw_smp_processor_id()];
	struct mm_struct *mm = current->mm;
	bool is_read = true;

	if (!irqs_disabled() || !c || !c->busy || !may_lock(c) ||
	    !down_read_trylock(&mm->mmap_lock))
		return 0;
	for (u64 step; is_read && length; to += step, address += step, length -= step) {
		step = min_t(u64, length, PAGE_SIZE - offset_in_page(address));
		is_read = arch_read_user(to, address, step) ||
			  copy_cached_page(mm, to, address, step);
	}
	up_read(&mm->mmap_lock);
	return is_read;
}
