/* Processes that outlive the loader, to undo what the kernel would not or what would take long. */
#include "loader/backends/bpf/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static int by_number(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

/* Context: the child of a fork() in a process with threads. */
static void wait_for_loader(int pipe_end, const int *kept, uint32_t count)
{
	unsigned first = 0;
	char byte;

	setsid();
	prctl(PR_SET_NAME, "spile-janitor");
	for (uint32_t i = 0; i < count; first = kept[i++] + 1)
		if ((int)first < kept[i])
			close_range(first, kept[i] - 1, 0);
	close_range(first, ~0U, 0);
	while (read(pipe_end, &byte, 1) < 0 && errno == EINTR)
		;
}

bool start_janitor(struct bpf_run *run, const int *kept, uint32_t count,
		   void (*chore)(const struct bpf_run *run))
{
	VEC(int) all = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	vec_push(&run->arena, &all, ends[0]);
	for (uint32_t i = 0; i < count; i++)
		vec_push(&run->arena, &all, kept[i]);
	qsort(all.items, all.count, sizeof(int), by_number);
	pid_t child = _Fork();

	if (!child) {
		wait_for_loader(ends[0], all.items, all.count);
		if (chore)
			chore(run);
		_exit(0);
	}
	close(ends[0]);
	keep_descriptor(run, ends[1]);
	return child > 0;
}
