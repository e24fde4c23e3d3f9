/* Which addresses are the kernel's, and what the current task is, on arm64. */
#ifndef STP_CPU_MEMORY_H
#define STP_CPU_MEMORY_H

#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "cpu/registers.h"

static_assert(offsetof(struct pt_regs, pstate) == STP_FLAGS * sizeof(long));
static_assert(offsetof(struct pt_regs, syscallno) == STP_SYSCALLNO * sizeof(long));

/* Whether a word may be loaded from there.  One at the very top would wrap to the user's half. */
static __always_inline bool stp_is_kernel_address(unsigned long address)
{
	return address - PAGE_OFFSET < -PAGE_OFFSET - PAGE_SIZE;
}

/* A program may keep a tag in a pointer's top byte. */
static __always_inline u64 arch_untagged(u64 address)
{
	return address & BIT(55) ? address : address & ~GENMASK(63, 56);
}

/* A context switch changes the page tables before it changes the task.  Where the kernel hides the
 * user's tables from itself, it takes them from the task at each access. */
static __always_inline bool a64_has_own_tables(void)
{
	return system_uses_ttbr0_pan() ||
	       !((read_sysreg(ttbr0_el1) ^ virt_to_phys(current->mm->pgd)) & GENMASK(47, 6));
}

static inline bool arch_read_user(void *to, u64 address, u32 size)
{
	return a64_has_own_tables() &&
	       !copy_from_user_nofault(to, (const void __user *)address, size);
}

/* The ELF image that a mapping shows, if it is the vDSO; or NULL.  It lies in one piece in the
 * kernel's own image. */
static inline const void *arch_vdso_image(const struct vm_area_struct *vma, u32 *size)
{
	const struct vm_special_mapping *special = vma->vm_private_data;

	if (vma->vm_file || !vma->vm_ops || !special || vma->vm_pgoff ||
	    vma->vm_start != (unsigned long)vma->vm_mm->context.vdso || !special->pages)
		return NULL;
	*size = vma->vm_end - vma->vm_start;
	return page_address(special->pages[0]);
}

static inline bool stp_task_is_32_bit(struct pt_regs *user_regs)
{
	return compat_user_mode(user_regs);
}

/* A program sets it behind the kernel's back. */
static inline unsigned long stp_task_thread_pointer(const struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

#endif
