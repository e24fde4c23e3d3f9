/* Runs that go on with no reader.  Timers and the heap need a process, so one stays: see holder.c.
 * Each later session is in that process, and finds the run in memory. */
#include "loader/backends/bpf/bpf.h"
#include "loader/backends/bpf/run.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

struct bpf_run *held_run;

struct sockaddr_un socket_of(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), RUN_FOLDER "/%s/.loader", name);
	return address;
}

static bool open_listener(struct bpf_run *run)
{
	struct sockaddr_un address = socket_of(run->program->name);

	run->listener = keep_descriptor(run, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	return fchmod(run->listener, 0600) == 0 &&
	       bind(run->listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	       listen(run->listener, SOMAXCONN) == 0;
}

bool detach_run(struct program *program, const struct buffer *note)
{
	struct bpf_run *run = run_of(program);
	HOLD_LOCK(run);
	struct program own = { .backend = program->backend,
			       .state = run,
			       .arena = &run->arena,
			       .manifest_text = arena_strdup(&run->arena, buffer_text(note)) };

	if (!claim_run_folder(run) || (!run->listener && !open_listener(run)))
		return false;
	own.path = own.name = arena_strdup(&run->arena, program->name);
	run->own_program = arena_copy(&run->arena, &own, sizeof(own));
	run->is_detached = ask(run, STP_BPF_DETACH, true, 0) == 0;
	return run->is_detached;
}

void keep_run(struct bpf_run *run)
{
	run->own_program->anchor = run->program->anchor;
	run->program = run->own_program;
	held_run = run;
}

bool rejoin_run(struct program *program)
{
	struct bpf_run *run = held_run;

	if (!run)
		return complain("no run called %s is detached", program->path);
	HOLD_LOCK(run);
	const char *text = run->own_program->manifest_text;

	held_run = NULL;
	program->state = run;
	program->path = program->name = arena_strdup(program->arena, run->own_program->name);
	program->anchor = run->own_program->anchor;
	program->cpu_limit = header_of(run)->cpus;
	program->ring_count = program->cpu_limit * STP_BPF_LEVELS;
	program->buffer_size = header_of(run)->buffer_size;
	run->program = program;
	return !program_set_manifest(program, text, strlen(text));
}

/* A hit that began before may still move a tail. */
bool resume_run(struct program *program, struct stp_exchange *tails)
{
	struct bpf_run *run = run_of(program);

	if (ask(run, STP_BPF_DETACH, false, 0))
		return false;
	run->is_detached = false;
	wait_for_hits(run);
	HOLD_LOCK(run);
	const struct stp_writer *writers = heap_at(run, header_of(run)->writers);

	for (uint32_t i = 0; i < program->ring_count; i++)
		tails->positions[i] = writers[i].tail;
	return true;
}

/* The end probes run, as in a module. */
bool remove_run(const char *name)
{
	struct arena arena = { 0 };
	struct program program = { .backend = &bpf_backend, .arena = &arena, .path = name };
	bool is_ended = rejoin_run(&program) && (bpf_backend.finish(&program) ||
						 complain("cannot end the run of %s: %m", name));

	if (program.state)
		bpf_backend.close(&program);
	arena_free(&arena);
	return is_ended;
}
