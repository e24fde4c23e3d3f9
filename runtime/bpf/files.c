/* The part "user_files": the choice of processes.  See providers/user/files.c. */
#include "bpf/user.h"
#include "stp_event.h"

#define MOST_VERSIONS 4096

/* The loader holds each open, so that no other inode gets its address. */
static struct version {
	u64 file, inode;
} * versions;
static u32 version_count;
static u64 opened_at;

static noinline bool runs_program(u64 mm, u32 program)
{
	u64 inode = PEEK(file, f_inode, PEEK(mm_struct, exe_file, mm));
	u32 count = __atomic_load_n(&version_count, __ATOMIC_ACQUIRE); /* see change_version() */

	for (const struct version *at = versions; at < versions + count; at++)
		if (at->inode == inode && at->file == program)
			return true;
	return false;
}

STP_INLINE bool wants(u64 task, u64 mm, s64 id, s64 process)
{
	u32 pid = (u32)process, program = (u64)process >> 32;

	if (pid)
		return id == pid && PEEK(task_struct, start_time,
					 PEEK(task_struct, group_leader, task)) <= opened_at;
	return (!stp_target_set || stp_is_member(id)) && (!program || runs_program(mm, program));
}

bool stp_wants_task(u64 task, s64 process)
{
	u64 mm = PEEK(task_struct, mm, task);

	return mm && !(PEEK(task_struct, flags, task) & PF_KTHREAD) &&
	       wants(task, mm, stp_visible_id(task, 1), process);
}

bool stp_user_wants_own(s64 process)
{
	return OF_TASK(mm) && !(OF_TASK(flags) & PF_KTHREAD) &&
	       wants(stp_task(), OF_TASK(mm), stp_pid(NULL), process);
}

STP_OPERATION(s64, stp_user_wants_current, struct stp_context *c, s64 process)
{
	return stp_user_wants_own(process);
}

/* Context, for the rest: a part's hooks. */

static int change_version(struct version from, struct version to)
{
	struct version *at = versions;

	while (at < versions + version_count && (at->file != from.file || at->inode != from.inode))
		at++;
	if (at == versions + MOST_VERSIONS)
		return -E2BIG;
	*at = to;
	/* Pairs with runs_program(). */
	__atomic_store_n(&version_count, max_t(u32, version_count, at - versions + 1),
			 __ATOMIC_RELEASE);
	return 0;
}

static int answer(const void *data, u32 size)
{
	const struct stp_bpf_question *question = data;
	struct version version = { question->number }, none = { 0 };
	u64 next;

	if (question->kind == STP_BPF_MEMBER) {
		next = stp_target_set_next(NULL, (s64)question->subject);
		return stp_reply_with(&next, sizeof(next), NULL);
	}
	version.inode = PEEK(file, f_inode, stp_file_at((s64)question->subject));
	return question->kind == STP_BPF_VERSION ? change_version(none, version)
						 : change_version(version, none);
}

static int open_files(const struct stp_site *sites, u32 count)
{
	opened_at = bpf_ktime_get_ns();
	versions = stp_alloc(MOST_VERSIONS * sizeof(*versions), -1, "the probed files");
	return versions ? 0 : -ENOMEM;
}

STP_PART(user_files) = { .name = "user_files", .open = open_files, .receive = answer };
