/* Tells the program whose namespaces the ns_ functions count in. */
#include "common/system/procfs.h"
#include "loader/services/table.h"

#include <fcntl.h>
#include <unistd.h>

/* BPF can hold no reference to a namespace, so these descriptors do. */
struct holds {
	int pids, users;
};

static int hold(struct session *session, const char *kind)
{
	pid_t process = procfs_id(session->options->namespaces_of);

	return open(procfs_path(&session->arena, process, kind), O_RDONLY | O_CLOEXEC);
}

static void release_namespaces(struct session *session, void *state)
{
	const struct holds *holds = state;

	(void)session;
	if (holds) {
		close_indirect(&holds->pids);
		close_indirect(&holds->users);
	}
}

static bool choose_namespaces(struct session *session, void **state)
{
	int32_t process = session->options->namespaces_of;

	if (!process)
		return true;
	struct holds holds = { hold(session, "ns/pid"), hold(session, "ns/user") };

	*state = arena_copy(&session->arena, &holds, sizeof(holds));
	if (program_upload(&session->program, "namespaces", &process, sizeof(process)))
		return true;
	complain("--target-namespaces takes the id of a running process, and %d gives: %m",
		 process);
	release_namespaces(session, *state);
	return false;
}

const struct service namespaces_service = {
	.part = "namespaces",
	.is_set_up_once = true,
	.open = choose_namespaces,
	.close = release_namespaces,
};
