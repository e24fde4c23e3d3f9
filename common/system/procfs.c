#include "common/system/procfs.h"

#include "common/files/files.h"
#include "common/files/sysroot.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

pid_t procfs_id(pid_t pid)
{
	static const char label[] = "\nPid:";
	AUTO_CLOSE int process = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	AUTO_BUFFER struct buffer facts = { 0 };

	if (process < 0)
		return pid <= 0 || errno == ESRCH ? 0 : pid;
	AUTO_FREE char *path = xasprintf("/proc/self/fdinfo/%d", process);
	const char *line = read_file(path, &facts) ? strstr(buffer_text(&facts), label) : NULL;
	long id = line ? strtol(line + strlen(label), NULL, 10) : pid;

	return id > 0 ? (pid_t)id : 0;
}

const char *procfs_path(struct arena *arena, pid_t id, const char *name)
{
	return arena_printf(arena, "/proc/%d/%s", id, name);
}

const char *procfs_link(struct arena *arena, pid_t id, const char *name)
{
	const char *link =
		id ? procfs_path(arena, id, name) : arena_printf(arena, "/proc/self/%s", name);
	char text[PATH_MAX] = "";

	return readlink(link, text, sizeof(text) - 1) < 0 ? NULL : arena_strdup(arena, text);
}

const char *procfs_real_path(struct arena *arena, pid_t id, const char *path)
{
	return id ? real_path_under(arena, procfs_path(arena, id, "root"), path)
		  : sysroot_real_path(arena, path);
}

const char *procfs_file(struct arena *arena, pid_t id, const char *path)
{
	const char *real = procfs_real_path(arena, id, path);

	return real ? arena_printf(arena, "/proc/%d/root%s", id, real) : NULL;
}

const char *procfs_reach(struct arena *arena, pid_t id, const char *path)
{
	if (!id || path[0] != '/')
		return NULL;
	if (same_text(procfs_link(arena, id, "exe"),
		      arena_printf(arena, "%s" PROCFS_DELETED, path)))
		return procfs_path(arena, id, "exe");
	const char *found = procfs_file(arena, id, path);

	return found && same_file(found, path) ? path : found;
}
