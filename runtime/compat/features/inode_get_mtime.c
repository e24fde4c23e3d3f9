#include <linux/fs.h>

static inline struct timespec64 test_inode_get_mtime(struct inode *inode)
{
	return inode_get_mtime(inode);
}
