/* Where the current process has a program or a library. */
#include <linux/dcache.h>
#include <linux/fs.h>

#include "compat/memory.h"
#include "core/holds.h"
#include "stp_operations.h"
#include "stp_string.h"

#define ANSWERS 16

/* For when the mappings cannot be held, as while another thread changes them. */
struct answer {
	u64 question;
	unsigned long start;
};

static DEFINE_PER_CPU(struct answer[ANSWERS], answers);

/* The device and inode differ between an overlay and the file under it, but these do not.  The
 * caller is in an RCU section. */
static bool is_file(const struct file *file, const char *name, s64 size)
{
	return file && i_size_read(file_inode(file)) == size &&
	       !strcmp(file->f_path.dentry->d_name.name, name);
}

static bool maps_start_of(const struct vm_area_struct *area, const char *name, s64 size)
{
	return area && !area->vm_pgoff && is_file(area->vm_file, name, size);
}

static unsigned long search(struct mm_struct *mm, const char *name, s64 size, unsigned long guess)
{
	struct vm_area_struct *area = find_vma(mm, guess);

	if (maps_start_of(area, name, size) && area->vm_start == guess)
		return guess;
	for (area = find_vma(mm, 0); area; area = find_vma(mm, area->vm_end))
		if (maps_start_of(area, name, size))
			return area->vm_start;
	return 0;
}

static unsigned long find_library(struct stp_context *c, const char *name, s64 size)
{
	u64 process = current->group_leader->start_time ^ current->self_exec_id << 48;
	u64 question = stp_hash_long(stp_hash_long(stp_hash_string(size, name), process),
				     (unsigned long)current->mm);
	struct answer *answer = raw_cpu_ptr(&answers[question >> 32 & (ANSWERS - 1)]);
	enum stp_hold hold = stp_hold_mappings(c);

	if (hold != STP_NOT_HELD)
		*answer =
			(struct answer){ question, search(current->mm, name, size, answer->start) };
	if (hold == STP_HELD_TO_UNLOCK)
		up_read(&current->mm->mmap_lock);
	if (answer->question != question)
		stp_skip_hit(c, STP_SKIP_BUSY);
	return answer->start;
}

/* The address of the file's first byte.  Its last segment starts `last_segment` bytes from there,
 * and the kernel has noted where that is for the program itself. */
STP_OPERATION(s64, stp_user_mapping, struct stp_context *c, const char *name, s64 size,
	      s64 last_segment)
{
	struct mm_struct *mm = current->mm;
	unsigned long start = 0;

	rcu_read_lock();
	if (mm && mm->start_data && is_file(rcu_dereference(mm->exe_file), name, size))
		start = mm->start_data - last_segment;
	else if (mm)
		start = find_library(c, name, size);
	rcu_read_unlock();
	if (!start)
		stp_fail(c, "this process has not loaded %s; test pid() or execname() first", name);
	return start;
}

static int open_mappings(const struct stp_site *sites, u32 count)
{
	stp_holds_open();
	return 0;
}

STP_PART(mappings) = { .name = "mappings", .open = open_mappings, .close = stp_holds_close };
