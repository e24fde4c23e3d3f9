/* Copies of the globals, for --metrics: see runtime/bpf/move.c. */
#include "loader/backends/bpf/run.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

bool take_snapshot(struct program *program, struct stp_snapshot *request)
{
	struct bpf_run *run = run_of(program);
	HOLD_LOCK(run);
	uint32_t number = program_of_type(run, PROGRAM_COPIER), count = header_of(run)->exports;
	const struct loaded *copier = load_program(run, (struct loading){ .number = number });
	struct stp_snapshot *asked = heap_at(run, header_of(run)->errand_room);
	uint32_t most = header_of(run)->errand_size - sizeof(*asked) - count, room = request->room;

	if (!copier)
		return false;
	drain_pipes(run);
	*asked = *request;
	asked->room = MIN(room, most);
	memcpy(asked + 1, IN_OUR_MEMORY(request->wanted), count);
	pthread_mutex_lock(&run->quick_lock);
	bool is_copied = run_holder(run, copier->fd, run->programs.items[number - 1].start, 0);

	pthread_mutex_unlock(&run->quick_lock);
	if (!is_copied || (asked->is_full && !asked->size && room >= most)) {
		errno = is_copied ? E2BIG : EIO;
		return false;
	}
	*request = *asked;
	request->is_full &= room < most;
	memcpy(IN_OUR_MEMORY(request->data), (char *)(asked + 1) + count, request->size);
	return true;
}
