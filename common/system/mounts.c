#include "common/system/mounts.h"

#include "common/files/files.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_unmounted(const char *type, const char *name)
{
	AUTO_CLOSE int system = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);

	if (system < 0 || syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	AUTO_CLOSE int root = (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, 0);

	return root < 0 ? -1 : openat(root, name, O_RDONLY | O_CLOEXEC);
}

bool read_kernel_file_system(const char *type, const char *folder, const char *name,
			     struct buffer *out)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);

	if (read_file(path, out))
		return true;
	AUTO_CLOSE int fd = open_unmounted(type, name);

	return fd >= 0 && read_to_end(fd, out);
}
