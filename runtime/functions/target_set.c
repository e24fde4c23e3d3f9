/* The processes that descend from the target: a bit for each process id, so that asking takes no
 * lock and the set cannot fill up.  tapsets/target_set.stp keeps it current. */
#include <linux/errno.h>

#include "stp_context.h"
#include "stp_module.h"

#define PIDS (4 * 1024 * 1024) /* the kernel's PID_MAX_LIMIT */

static u32 *members;

STP_FUNCTION(s64, stp_target_set_has, struct stp_context *c, s64 pid)
{
	return (u64)pid < PIDS &&
	       __atomic_load_n(&members[pid / 32], __ATOMIC_RELAXED) >> pid % 32 & 1;
}

STP_FUNCTION(void, stp_target_set_mark, struct stp_context *c, s64 pid, s64 is_member)
{
	if (pid <= 0 || pid >= PIDS)
		return;
	if (is_member)
		__atomic_fetch_or(&members[pid / 32], 1U << pid % 32, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(&members[pid / 32], ~(1U << pid % 32), __ATOMIC_RELAXED);
}

static int open_set(const struct stp_site *sites, u32 count)
{
	members = stp_alloc(PIDS / 8, -1, "target_set_pid()");
	return members ? 0 : -ENOMEM;
}

static void close_set(void)
{
	if (members)
		stp_free(members);
}

STP_PART(target_set) = {
	.name = "target_set",
	.open = open_set,
	.close = close_set,
};
