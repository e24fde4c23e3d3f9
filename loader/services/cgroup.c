/* Opens the cgroup that a run is limited to, and hands it to the module as a descriptor. */
#include "common/system/containers.h"
#include "stp_containers.h"
#include "loader/services/table.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

static int open_if_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs system;

	if (fd < 0 || (fstatfs(fd, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* The path is a folder's, or one as /proc/PID/cgroup shows it. */
static int open_cgroup(struct arena *arena, const char *path)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(roots) && fd < 0; i++)
		fd = open_if_cgroup(arena_printf(arena, "%s%s", roots[i], path));
	return fd;
}

const char *session_scope(const struct session *session)
{
	return session->options->cgroup ?: program_option(&session->program, "cgroup");
}

static bool upload_cgroup(struct session *session, void **state)
{
	const char *path = session_scope(session);
	AUTO_CLOSE int fd = path && !scope_is_by_name(path) ? open_cgroup(&session->arena, path)
							    : STP_SCOPE_BY_NAME;

	(void)state;
	if (!path)
		return true;
	if (fd < 0 && !scope_is_by_name(path))
		return complain("there is no cgroup %s; --cgroup takes a folder of a cgroup2 file "
				"system, or its path under /sys/fs/cgroup",
				path);
	return program_upload(&session->program, "cgroup_scope", &fd, sizeof(fd)) ||
	       complain("cannot pass the cgroup %s to module %s: %m", path, session->program.name);
}

const struct service cgroup_service = {
	.part = "cgroup_scope",
	.is_set_up_once = true,
	.open = upload_cgroup,
};
