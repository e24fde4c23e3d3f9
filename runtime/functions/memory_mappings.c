/* Where the current process has a file, for the globals of one that the probe is not in. */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/mm.h>

#include "stp_values.h"

/* The device and inode differ between an overlay and the file under it, but these do not. */
static bool maps_start_of(const struct vm_area_struct *area, const char *name, s64 size)
{
	const struct file *file = area->vm_file;

	return file && !area->vm_pgoff && i_size_read(file_inode(file)) == size &&
	       !strcmp(file->f_path.dentry->d_name.name, name);
}

/* Unlocking may wake a waiter, which is safe only where the task holds no lock of the kernel's. */
static bool may_lock(const struct stp_context *c)
{
	return !stp_in_nmi() &&
	       (c->may_sleep || (c->site->flags & (STP_SITE_USER | STP_SITE_SYSCALL)) ||
		(c->regs && user_mode(c->regs)));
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
STP_FUNCTION(s64, stp_user_mapping, struct stp_context *c, const char *name, s64 size)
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
