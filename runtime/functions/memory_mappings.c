/* What the current process's mappings can tell: where a file is, and what a page of it holds that
 * the process has not touched yet. */
#include <linux/dcache.h>
#include <linux/fs.h>

#include "compat/memory.h"
#include "cpu/memory.h"
#include "stp_operations.h"
#include "stp_values.h"

/* The device and inode differ between an overlay and the file under it, but these do not. */
static bool maps_start_of(const struct vm_area_struct *area, const char *name, s64 size)
{
	const struct file *file = area->vm_file;

	return file && !area->vm_pgoff && i_size_read(file_inode(file)) == size &&
	       !strcmp(file->f_path.dentry->d_name.name, name);
}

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

static unsigned long search(struct mm_struct *mm, const char *name, s64 size)
{
	unsigned long start = 0;
	struct vm_area_struct *area;

	rcu_read_lock();
	for (area = find_vma(mm, 0); area && !start; area = find_vma(mm, area->vm_end))
		if (maps_start_of(area, name, size))
			start = area->vm_start;
	rcu_read_unlock();
	return start;
}

/* The address of the file's first byte.  Context: any; it fails where it cannot take the lock. */
STP_OPERATION(s64, stp_user_mapping, struct stp_context *c, const char *name, s64 size)
{
	struct mm_struct *mm = current->mm;
	unsigned long start = 0;

	if (mm && !may_lock(c)) {
		stp_fail(c,
			 "the globals of %s cannot be found from inside the kernel; read them in a "
			 "process or syscall probe, or test user_mode()",
			 name);
		return 0;
	}
	if (mm && !down_read_trylock(&mm->mmap_lock)) {
		stp_fail(c,
			 "%s cannot be found while another thread changes the process's mappings; "
			 "use try/catch",
			 name);
		return 0;
	}
	if (mm) {
		start = search(mm, name, size);
		up_read(&mm->mmap_lock);
	}
	if (!start)
		stp_fail(c, "this process has not loaded %s; test pid() or execname() first", name);
	return start;
}

/* A private mapping that has been written to may have its own copy of the page, out on swap. */
static bool copy_cached_page(struct mm_struct *mm, void *to, unsigned long address, size_t length)
{
	struct vm_area_struct *area = find_vma(mm, address);
	struct page *page;
	pgoff_t index;
	bool is_ready;

	if (!area || address < area->vm_start || !area->vm_file || area->anon_vma ||
	    (area->vm_flags & (VM_READ | VM_SPECIAL | VM_HUGETLB | VM_DONTDUMP)) != VM_READ ||
	    !S_ISREG(file_inode(area->vm_file)->i_mode))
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
