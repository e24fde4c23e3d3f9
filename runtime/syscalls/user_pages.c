/* Reads a system call's arguments before the kernel has faulted them in.  A handler cannot do that
 * itself, but a literal in a page that the program never touched is still in the page cache. */
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "stp_values.h"
#include "syscalls/show.h"

/* With no anon_vma, no page of the area has ever been copied for writing, so none is in swap. */
static bool mirrors_its_file(const struct vm_area_struct *area)
{
	return area->vm_file && !area->anon_vma && (area->vm_flags & VM_READ) &&
	       !(area->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_HUGETLB));
}

static bool read_file_page(const struct vm_area_struct *area, void *to, u64 address, u64 length)
{
	pgoff_t index = area->vm_pgoff + ((address - area->vm_start) >> PAGE_SHIFT);
	struct folio *folio = filemap_get_folio(area->vm_file->f_mapping, index);
	bool done;

	if (IS_ERR_OR_NULL(folio))
		return false;
	done = folio_test_uptodate(folio) &&
	       stp_try_read(to,
			    (s64)folio_address(folio) + ((index - folio->index) << PAGE_SHIFT) +
				    offset_in_page(address),
			    length, 0);
	folio_put(folio);
	return done;
}

/* Unlocking may wake a waiter, which is safe here because the task holds no other lock. */
static bool read_untouched_page(void *to, u64 address, u64 length)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *area;
	bool done;

	if (!mm || !down_read_trylock(&mm->mmap_lock))
		return false;
	rcu_read_lock();
	area = find_vma(mm, address);
	done = area && area->vm_start <= address && mirrors_its_file(area) &&
	       read_file_page(area, to, address, length);
	rcu_read_unlock();
	up_read(&mm->mmap_lock);
	return done;
}

int stp_read_call_memory(struct stp_context *c, void *to, s64 address, s64 length)
{
	for (s64 step; length > 0; to += step, address += step, length -= step) {
		step = min_t(s64, length, PAGE_SIZE - offset_in_page(address));
		if (!stp_try_read(to, address, step, 1) &&
		    !(address && (c->site->flags & STP_SITE_SYSCALL) &&
		      read_untouched_page(to, address, step)))
			return 0;
	}
	return 1;
}
