/* Which addresses are the kernel's, and what the current task is, on x86-64. */
#ifndef STP_CPU_MEMORY_H
#define STP_CPU_MEMORY_H

#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/vdso.h>
#include <asm/vsyscall.h>

#include "cpu/registers.h"

static_assert(sizeof(struct pt_regs) == STP_SLOTS * sizeof(long));
static_assert(offsetof(struct pt_regs, di) == STP_DI * sizeof(long));

/* Whether a word may be loaded from there.  The exception table would catch a non-canonical
 * address, but with a kernel warning; and a fault on the vsyscall page counts as a user's. */
static __always_inline bool stp_is_kernel_address(unsigned long address)
{
	if (unlikely(address >= VSYSCALL_ADDR - sizeof(long)))
		return false;
	return likely((long)address >> 47 == -1) || (long)address >> __VIRTUAL_MASK_SHIFT == -1;
}

static __always_inline u64 arch_untagged(u64 address)
{
	return address;
}

/* Only this copy refuses, in every kernel, while the page tables are being switched. */
static inline bool arch_read_user(void *to, u64 address, u32 size)
{
	return !copy_from_user_nmi(to, (const void __user *)address, size);
}

/* The ELF image that a mapping shows, if it is the vDSO; or NULL.  Images are never freed. */
static inline const void *arch_vdso_image(const struct vm_area_struct *vma, u32 *size)
{
	const struct vdso_image *image = vma->vm_mm->context.vdso_image;

	if (!image || vma->vm_file || vma->vm_start != (unsigned long)vma->vm_mm->context.vdso)
		return NULL;
	*size = image->size;
	return image->data;
}

static inline bool stp_task_is_32_bit(struct pt_regs *user_regs)
{
	return (current_thread_info()->status & TS_COMPAT) || (u16)user_regs->cs == __USER32_CS;
}

static inline unsigned long stp_task_thread_pointer(const struct task_struct *task)
{
	unsigned long base;

	/* With FSGSBASE a program can move it behind the kernel's back. */
	if (task != current || !cpu_feature_enabled(X86_FEATURE_FSGSBASE))
		return task->thread.fsbase;
	asm volatile("rdfsbase %0" : "=r"(base));
	return base;
}

#endif
