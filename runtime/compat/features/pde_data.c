#include <linux/proc_fs.h>

static inline void *test_pde_data(struct inode *inode)
{
	return pde_data(inode);
}
