/* A process's memory as a module sees it, on x86-64. */
#ifndef STP_SYMBOLS_ARCH_MAPPINGS_H
#define STP_SYMBOLS_ARCH_MAPPINGS_H

#include <asm/vdso.h>
#include <linux/mm_types.h>
#include <linux/uaccess.h>

/* Refuses while the page tables are being switched. */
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

#endif
