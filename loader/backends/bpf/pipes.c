/* procfs probes, as named pipes in RUN_FOLDER/NAME.
 *
 * Whoever opens a pipe waits until its other end is opened.  So the pipes are looked at often, and
 * one that is waited for gets a fresh one in its place, for the next who comes. */
#include "loader/backends/bpf/run.h"

#include "common/files/files.h"
#include "stp_context.h"
#include "stp_procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_MS 10
#define MOST_CALLERS 64
#define PIPE_BYTES 65536 /* taken from one writer at a time */

struct probe_file {
	const char *name, *path;
	uint32_t sites[2], sizes[2]; /* for reading and for writing; a size of 0 if it cannot be */
	mode_t mode;
	int place; /* names the pipe */
};

/* One who has opened a pipe. */
struct caller {
	const struct probe_file *file;
	bool writes;
	struct buffer text; /* for a reader */
	size_t sent;
};

/* The run's lock guards the callers. */
struct pipes {
	struct bpf_run *run;
	VEC(struct probe_file *) files;
	pthread_t thread;
	_Atomic bool is_running;
	uint32_t count;
	struct caller callers[MOST_CALLERS];
	struct pollfd ends[1 + MOST_CALLERS]; /* the first ends the thread */
};

static struct probe_file *file_named(const struct pipes *pipes, const char *name)
{
	vec_each(file, &pipes->files)
		if (same_text(file->name, name))
			return file;
	return NULL;
}

/* Gives the handlers `text` if they are for writing, and else appends what they make to it. */
static bool run_handlers(struct bpf_run *run, const struct probe_file *file, bool writes,
			 struct buffer *text)
{
	HOLD_LOCK(run);
	struct stp_procfs_value *value = heap_at(run, header_of(run)->errand_room);

	*value = (struct stp_procfs_value){ .size = file->sizes[writes],
					    .site = file->sites[writes] };
	if (writes) {
		value->length = text->length;
		memcpy(value->text, text->data, text->length + 1);
	}
	errno = (int)-run_errand(run, STP_BPF_PROCFS, 0);
	if (!errno && !writes)
		buffer_add(text, value->text, MIN(value->length, file->sizes[0]));
	return !errno;
}

bool read_procfs_probe(struct program *program, const char *name, struct buffer *text)
{
	struct bpf_run *run = run_of(program);
	const struct probe_file *file = run->pipes ? file_named(run->pipes, name) : NULL;

	drain_pipes(run);
	errno = ENOENT;
	return file && file->sizes[0] && run_handlers(run, file, false, text);
}

bool write_procfs_probe(struct program *program, const char *name, const char *text)
{
	struct bpf_run *run = run_of(program);
	const struct probe_file *file = run->pipes ? file_named(run->pipes, name) : NULL;
	AUTO_BUFFER struct buffer value = { 0 };

	buffer_add_text(&value, text);
	errno = ENOENT;
	return file && value.length < file->sizes[1] && run_handlers(run, file, true, &value);
}

static bool renew(struct probe_file *file)
{
	AUTO_FREE char *fresh = xasprintf("%s.new-%d", file->path, getpid());

	if (mkfifo(fresh, 0) != 0 || chmod(fresh, file->mode ?: 0400) != 0 ||
	    utimensat(AT_FDCWD, fresh, (struct timespec[2]){ 0 }, 0) != 0)
		return false;
	file->place = open(fresh, O_PATH | O_CLOEXEC);
	return rename(fresh, file->path) == 0;
}

static void drop_caller(struct pipes *pipes, uint32_t index)
{
	close(pipes->ends[1 + index].fd);
	buffer_free(&pipes->callers[index].text);
	pipes->callers[index] = pipes->callers[--pipes->count];
	pipes->ends[1 + index] = pipes->ends[1 + pipes->count];
}

/* Each returns false once the caller is done with.  What does not fit one string comes in pieces.
 */

static bool take_text(struct pipes *pipes, const struct probe_file *file, int fd)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t most = MAX(file->sizes[1], 2) - 1;

	for (ssize_t got, taken = 0; taken < PIPE_BYTES; taken += got) {
		buffer_clear(&text);
		got = read(fd, buffer_reserve(&text, most), most);
		if (got <= 0)
			return got < 0 && errno == EAGAIN;
		text.data[text.length = got] = '\0';
		if (!file->sizes[1] || pipes->run->is_stopping ||
		    !run_handlers(pipes->run, file, true, &text))
			return false;
	}
	return true;
}

static bool give_text(struct caller *caller, int fd)
{
	ssize_t put = write(fd, buffer_text(&caller->text) + caller->sent,
			    caller->text.length - caller->sent);

	caller->sent += MAX(put, 0);
	return caller->sent < caller->text.length && (put >= 0 || errno == EAGAIN);
}

static void serve_callers(struct pipes *pipes)
{
	for (uint32_t i = 0; i < pipes->count;) {
		struct caller *caller = &pipes->callers[i];
		int fd = pipes->ends[1 + i].fd;

		if (caller->writes ? take_text(pipes, caller->file, fd) : give_text(caller, fd))
			i++;
		else
			drop_caller(pipes, i);
	}
}

/* A reader sees all that was written before it came. */
static void greet_caller(struct pipes *pipes, struct probe_file *file, bool writes)
{
	AUTO_CLOSE int old = file->place;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", old);

	file->place = -1;
	renew(file);
	serve_callers(pipes);
	struct caller caller = { .file = file, .writes = writes };
	int fd = open(link, (writes ? O_RDONLY : O_WRONLY) | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;
	if (!writes && file->sizes[0])
		run_handlers(pipes->run, file, false, &caller.text);
	pipes->ends[1 + pipes->count] = (struct pollfd){ fd, writes ? POLLIN : POLLOUT, 0 };
	pipes->callers[pipes->count++] = caller;
}

/* A writer and a reader that come between two looks meet each other.  That changes its times. */
static void check_for_stray_write(struct bpf_run *run, struct probe_file *file)
{
	struct stat status;

	if (fstat(file->place, &status) != 0 || (!status.st_mtime && !status.st_atime))
		return;
	utimensat(AT_FDCWD, file->path, (struct timespec[2]){ 0 }, 0);
	post_notice(run, STP_MESSAGE_WARNING,
		    "a write to %s went to a program that was opening it to read, and not to the "
		    "script; write it again",
		    file->path);
	ask(run, STP_BPF_LOSE, STP_SKIP_MISSED, 0);
}

static void look_for_callers(struct pipes *pipes)
{
	vec_each(file, &pipes->files) {
		AUTO_BUFFER struct buffer reply = { 0 };
		struct stp_bpf_pipe ends = { 0 };

		if (file->place >= 0 && tell_part(pipes->run, "procfs", &file->place, sizeof(int),
						  &reply) == sizeof(ends))
			memcpy(&ends, reply.data, sizeof(ends));
		if (!ends.writers)
			check_for_stray_write(pipes->run, file);
		if ((ends.readers || ends.writers) && pipes->count < MOST_CALLERS)
			greet_caller(pipes, file, ends.writers);
	}
}

void drain_pipes(struct bpf_run *run)
{
	if (!run->pipes || !run->pipes->is_running)
		return;
	HOLD_LOCK(run);

	serve_callers(run->pipes);
}

static void *serve(void *argument)
{
	struct pipes *pipes = argument;
	struct pollfd ends[ARRAY_SIZE(pipes->ends)] = { 0 };

	for (uint32_t count = 0; poll(ends, count, LOOK_MS) < 0 || !ends[0].revents;) {
		HOLD_LOCK(pipes->run);

		look_for_callers(pipes);
		serve_callers(pipes);
		count = 1 + pipes->count;
		memcpy(ends, pipes->ends, count * sizeof(*ends));
	}
	HOLD_LOCK(pipes->run);

	vec_each(file, &pipes->files)
		check_for_stray_write(pipes->run, file);
	serve_callers(pipes);
	while (pipes->count)
		drop_caller(pipes, 0);
	return NULL;
}

static void list_probes(struct bpf_run *run, struct pipes *pipes)
{
	uint32_t site = 0;

	each_planned(entry, run, "procfs") {
		struct probe_file *file = file_named(pipes, plan_text(&entry, "path"));
		bool writes = plan_number(&entry, "writes");

		if (!file) {
			file = arena_new(&run->arena, struct probe_file);
			*file = (struct probe_file){ .name = plan_text(&entry, "path"),
						     .place = -1 };
			vec_push(&run->arena, &pipes->files, file);
		}
		file->sites[writes] = site++;
		file->sizes[writes] = MAX(file->sizes[writes], plan_number(&entry, "size"));
		file->mode |= plan_number(&entry, "mode");
	}
}

bool make_pipes(struct bpf_run *run)
{
	struct pipes *pipes = arena_new(&run->arena, struct pipes);

	list_probes(run, pipes);
	if (!pipes->files.count)
		return true;
	pipes->run = run;
	run->pipes = pipes;
	if (!claim_run_folder(run))
		return false;
	vec_each(file, &pipes->files) {
		file->path = arena_printf(&run->arena, "%s/%s", run->folder, file->name);
		if (!make_folders(dirname(arena_strdup(&run->arena, file->path)), 0755) ||
		    !renew(file))
			return complain("cannot make the named pipe %s: %m", file->path);
	}
	return true;
}

bool start_pipes(struct bpf_run *run)
{
	struct pipes *pipes = run->pipes;

	if (!pipes)
		return true;
	pipes->ends[0] = (struct pollfd){ eventfd(0, EFD_CLOEXEC), POLLIN, 0 };
	errno = pthread_create(&pipes->thread, NULL, serve, pipes);
	pipes->is_running = !errno;
	return pipes->is_running ||
	       complain("cannot serve the pipes of %s: %m", run->program->name);
}

void end_pipes(struct bpf_run *run)
{
	if (!run->pipes || !run->pipes->is_running)
		return;
	eventfd_write(run->pipes->ends[0].fd, 1);
	pthread_join(run->pipes->thread, NULL);
	close(run->pipes->ends[0].fd);
	run->pipes->is_running = false;
}

/* Opening both ends lets go any who still wait. */
void remove_pipes(struct bpf_run *run)
{
	if (!run->pipes)
		return;
	vec_each(file, &run->pipes->files) {
		AUTO_CLOSE int both =
			file->path ? open(file->path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;

		if (file->path)
			unlink(file->path);
		close_indirect(&file->place);
		file->path = NULL;
		file->place = -1;
	}
}
