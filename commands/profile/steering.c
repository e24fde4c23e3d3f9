#include "commands/profile/profiler.h"

#include <errno.h>
#include <stdio.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_MS 500
#define LONGEST_COMMAND 256

uint64_t record_clock(void)
{
	return (uint64_t)(seconds_now() * 1e9);
}

bool ask_perf(struct session *session, struct stp_perf_request request)
{
	return program_upload(&session->program, "perf", &request, sizeof(request));
}

uint64_t steering_unpaused(struct steering *steering, uint64_t start, uint64_t end)
{
	uint64_t length = end > start ? end - start : 0;

	pthread_mutex_lock(&steering->lock);
	for (uint32_t i = steering->pauses.count; i-- > 0;) {
		const struct pause *pause = &steering->pauses.items[i];

		if (pause->end <= start)
			break;
		if (length && pause->start < end)
			length -= MIN(pause->end, end) - MAX(pause->start, start);
	}
	pthread_mutex_unlock(&steering->lock);
	return length;
}

static bool tell_sampler(struct steering *steering, uint32_t depth, bool paused)
{
	struct stp_sampler_settings settings = { depth, paused, steering->profiler->keeps_idle };

	return program_upload(&steering->session->program, "sampler", &settings, sizeof(settings));
}

static bool set_depth(struct steering *steering, uint32_t depth)
{
	if (!tell_sampler(steering, depth, steering->is_paused))
		return false;
	steering->depth = depth;
	return true;
}

static bool set_interval(struct steering *steering, uint32_t interval_ms)
{
	return ask_perf(steering->session, (struct stp_perf_request){ .kind = STP_PERF_INTERVAL,
								      .interval_ms = interval_ms });
}

static bool set_paused(struct steering *steering, bool paused)
{
	struct stp_perf_request request = { .kind = paused ? STP_PERF_PAUSE : STP_PERF_RESUME };

	if (paused == steering->is_paused)
		return true;
	if (!tell_sampler(steering, steering->depth, paused) ||
	    (!steering->profiler->off_cpu && !ask_perf(steering->session, request)))
		return false;
	steering->is_paused = paused;
	pthread_mutex_lock(&steering->lock);
	if (paused)
		vec_push(&steering->arena, &steering->pauses,
			 ((struct pause){ record_clock(), UINT64_MAX }));
	else
		steering->pauses.items[steering->pauses.count - 1].end = record_clock();
	pthread_mutex_unlock(&steering->lock);
	return true;
}

static void clear_progress(const struct steering *steering)
{
	if (steering->shows_progress)
		fputs("\r\033[K", stderr);
}

/* The cursor is left at the start of the line, for the command's own output to go over it. */
static void show_progress(const struct steering *steering)
{
	fprintf(stderr, "\r%s %.0f s: %" PRIu64 " samples, %" PRIu64 " lost. Ctrl-C ends.\033[K\r",
		steering->is_paused ? "Paused at" : "Profiling for",
		(double)(record_clock() - steering->started_at) / 1e9, (uint64_t)steering->samples,
		(uint64_t)steering->lost);
}

static bool has_number(const char *command, const char *word, int64_t least, int64_t most,
		       int64_t *number)
{
	return starts_with(command, word) && parse_integer(command + strlen(word), number) &&
	       *number >= least && *number <= most;
}

static void obey(struct steering *steering, const char *command)
{
	int64_t number;
	bool done;

	clear_progress(steering);
	if (same_text(command, "pause") || same_text(command, "resume")) {
		done = set_paused(steering, same_text(command, "pause"));
	} else if (has_number(command, "depth ", 0, PROFILE_MOST_DEPTH, &number)) {
		done = set_depth(steering, number);
	} else if (has_number(command, "interval ", 1, MOST_INTERVAL_MS, &number) &&
		   !steering->profiler->off_cpu) {
		done = set_interval(steering, number);
	} else {
		complain("'%s' is no command; write pause, resume, depth N (0 to %d) or, unless "
			 "under --off-cpu, interval MS (1 to %d)",
			 command, PROFILE_MOST_DEPTH, MOST_INTERVAL_MS);
		return;
	}
	if (done)
		fprintf(stderr, "%s: %s: done\n", program_invocation_short_name, command);
	else if (errno == EBUSY)
		complain("%s: busy, as sampling is running; pause it first", command);
	else
		complain("%s: %m", command);
}

static void read_commands(struct steering *steering, struct buffer *line)
{
	for (char byte; read(steering->commands, &byte, 1) == 1;) {
		if (byte != '\n' && line->length < LONGEST_COMMAND)
			buffer_add_char(line, byte);
		if (byte != '\n' || !line->length)
			continue;
		obey(steering, line->data);
		buffer_clear(line);
	}
}

static void *steer(void *argument)
{
	struct steering *steering = argument;
	struct pollfd files[] = { { steering->stop, POLLIN, 0 },
				  { steering->signals, POLLIN, 0 },
				  { steering->commands, POLLIN, 0 } };
	AUTO_BUFFER struct buffer line = { 0 };
	struct signalfd_siginfo signal;

	while (!files[0].revents) {
		if (!poll(files, ARRAY_SIZE(files), steering->shows_progress ? PROGRESS_MS : -1))
			show_progress(steering);
		if (files[1].revents && read(steering->signals, &signal, sizeof(signal)) > 0)
			obey(steering, steering->is_paused ? "resume" : "pause");
		if (files[2].revents)
			read_commands(steering, &line);
	}
	clear_progress(steering);
	return NULL;
}

/* Being a writer too keeps the FIFO from ending when the user's last writer leaves. */
static bool open_fifo(struct steering *steering, const char *path)
{
	struct stat status;

	steering->made_fifo = mkfifo(path, 0600) == 0;
	if (!steering->made_fifo && errno != EEXIST)
		return complain("cannot make the FIFO %s: %m", path);
	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
		return complain("%s is not a FIFO; --control takes one, or a new name", path);
	steering->commands = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return steering->commands >= 0 || complain("cannot open %s: %m", path);
}

bool steering_open(struct steering *steering)
{
	const char *fifo = steering->profiler->control;
	sigset_t toggle;

	sigemptyset(&toggle);
	sigaddset(&toggle, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &toggle, NULL);
	pthread_mutex_init(&steering->lock, NULL);
	steering->commands = -1;
	steering->signals = signalfd(-1, &toggle, SFD_CLOEXEC);
	steering->stop = eventfd(0, EFD_CLOEXEC);
	steering->shows_progress = isatty(STDERR_FILENO);
	if (steering->signals < 0 || steering->stop < 0)
		complain("cannot wait for signals: %m");
	else if (!fifo || open_fifo(steering, fifo))
		return true;
	steering_close(steering);
	return false;
}

bool steering_start(struct steering *steering)
{
	const struct profiler *profiler = steering->profiler;

	if (!set_depth(steering, profiler->depth) ||
	    (!profiler->off_cpu && !set_interval(steering, profiler->interval_ms)) ||
	    !set_paused(steering, profiler->starts_paused))
		return complain("cannot set up sampling in %s: %m",
				steering->session->program.path);
	steering->started_at = record_clock();
	errno = pthread_create(&steering->thread, NULL, steer, steering);
	steering->is_running = !errno;
	return steering->is_running || complain("cannot start a thread: %m");
}

void steering_stop(struct steering *steering)
{
	if (!steering->is_running)
		return;
	eventfd_write(steering->stop, 1);
	pthread_join(steering->thread, NULL);
	steering->is_running = false;
}

void steering_close(struct steering *steering)
{
	steering_stop(steering);
	close_indirect(&steering->signals);
	close_indirect(&steering->commands);
	close_indirect(&steering->stop);
	if (steering->made_fifo)
		unlink(steering->profiler->control);
	arena_free(&steering->arena);
}
