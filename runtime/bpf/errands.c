/* Runs handlers for the loader: see enum stp_bpf_errand. */
#include "bpf/user.h"
#include "providers/procfs_value.h"
#include "stp_input.h"

static int run_procfs(struct stp_procfs_value *value)
{
	const struct stp_at_procfs *at = &stp_procfs_first[value->site].at.procfs;

	return stp_procfs_run(at->path, at->writes, value);
}

void stp_bpf_run_errand(struct stp_context *c)
{
	void *room = (void *)(u64)HEADER->errand_room;
	u64 kind = c->args[0], number = c->args[1];

	HEADER->errand_result = 0;
	if (kind == STP_BPF_INPUT && (USES(input_char) || USES(input_line)))
		HEADER->errand_result = stp_receive_input(room, number);
	else if (kind == STP_BPF_PROCFS && USES(procfs))
		HEADER->errand_result = run_procfs(room);
	else if (kind == STP_BPF_GREET && USES(process))
		HEADER->errand_result = stp_greet_next(c, (s64)number);
}

/* Those who are waiting to open a pipe count too.  The data is a descriptor of the loader's. */
static int count_ends(const void *data, u32 size)
{
	u64 pipe = PEEK(inode, i_pipe, PEEK(file, f_inode, stp_file_at(*(const int *)data)));
	struct stp_bpf_pipe ends = { PEEK(pipe_inode_info, readers, pipe),
				     PEEK(pipe_inode_info, writers, pipe) };

	return stp_reply_with(&ends, sizeof(ends), NULL);
}

STP_PART(procfs) = { .name = "procfs", .open = stp_procfs_open, .receive = count_ends };
