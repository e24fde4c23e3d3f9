/* Files and inodes. */
#ifndef STP_COMPAT_FILES_H
#define STP_COMPAT_FILES_H

#include <linux/fs.h>

#include "compat/compat.h"

/* Exported by all, but declared by the headers of only some. */
int vfs_path_lookup(struct dentry *root, struct vfsmount *mount, const char *name,
		    unsigned int flags, struct path *found);

#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#endif
