#include <linux/mm.h>

static inline struct vm_area_struct *test_vma_lookup(struct mm_struct *mm)
{
	return vma_lookup(mm, 0);
}
