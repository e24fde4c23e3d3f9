/* The kernel's own file systems, which containers and small systems leave unmounted. */
#ifndef COMMON_SYSTEM_MOUNTS_H
#define COMMON_SYSTEM_MOUNTS_H

#include "common/base/buffer.h"

/* As read_file() of `name` in `folder`.  Failing that, it reads from a mount of the file system
 * `type` that has no name, so that nobody sees it.  That takes CAP_SYS_ADMIN. */
bool read_kernel_file_system(const char *type, const char *folder, const char *name,
			     struct buffer *out);

#endif
