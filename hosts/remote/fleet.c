/* The loop that serves every host, our signals and our input. */
#include "hosts/remote/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define USUAL_JOBS 64
#define USUAL_TIME_LIMIT 30
#define TICK_MS 100

/* One request may reach us twice: by itself, and as one of a process group. */
#define REPEAT_SECONDS 1.0

/* With a reader that has stalled, once the user has asked us to end. */
#define PATIENCE_SECONDS 5.0

#define FDS_OF_HOST 3
#define OTHER_FDS 6

static const int passed_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };

static int take_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(passed_signals); i++) {
		int number = passed_signals[i];
		struct sigaction old;

		sigaction(number, NULL, &old);
		if (number == SIGHUP && old.sa_handler == SIG_IGN) /* nohup */
			continue;
		sigaddset(&signals, number);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void fleet_restore_signals(void)
{
	sigset_t none;

	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void signal_hosts(struct fleet *fleet, int number)
{
	for (uint32_t i = 0; i < fleet->count; i++)
		if (fleet->hosts[i].state == HOST_RUNNING)
			wire_send(&fleet->hosts[i].wire, WIRE_SIGNAL, number, NULL, 0);
}

static void interrupt(struct fleet *fleet, int number)
{
	if (fleet->interruptions && seconds_now() - fleet->interrupted_at < REPEAT_SECONDS)
		return;
	fleet->interrupted_at = seconds_now();
	fleet->interruptions++;
	builds_interrupt(fleet);
	for (struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
		if (host->state < HOST_RUNNING) {
			host_fail(fleet, host, "the run was ended before it started there%s",
				  host->state == HOST_QUEUED ? "; raise --remote-jobs" : "");
		} else if (host->state == HOST_RUNNING && fleet->interruptions >= 3) {
			host_fail(fleet, host,
				  "it was not waited for; its output is incomplete, and it unloads "
				  "the module by itself");
			host->closed_at = 0;
		}
	}
	signal_hosts(fleet, number);
}

static void heed_signals(struct fleet *fleet)
{
	struct signalfd_siginfo signal;

	while (read(fleet->signals, &signal, sizeof(signal)) == sizeof(signal)) {
		int number = (int)signal.ssi_signo;

		if (number == SIGUSR1 || number == SIGUSR2)
			signal_hosts(fleet, number);
		else if (number != SIGCHLD) /* SIGQUIT asks a loader to detach */
			interrupt(fleet, number == SIGQUIT ? SIGTERM : number);
	}
}

/* Only a lone host gets our input.  To read a terminal from the background would stop us. */
static bool wants_input(const struct fleet *fleet)
{
	if (!fleet->hosts->wants_input || fleet->hosts->state != HOST_RUNNING)
		return false;
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground < 0 || foreground == getpgrp();
}

static void pass_input(struct host *host)
{
	char bytes[1 << 16];
	ssize_t count = read(STDIN_FILENO, bytes, sizeof(bytes));

	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	wire_send(&host->wire, WIRE_STDIN, 0, bytes, MAX(count, 0));
	host->wants_input = false;
}

static struct pollfd *watch(struct pollfd *next, bool wanted, int fd, short events)
{
	*next = (struct pollfd){ .fd = fd, .events = events };
	return next + (wanted && fd >= 0);
}

static struct pollfd *watch_wire(struct pollfd *next, const struct wire *wire, bool reads)
{
	next = watch(next, reads && !wire->ended, wire->in, POLLIN);
	return watch(next, wire_backlog(wire), wire->out, POLLOUT);
}

static void wait_for_news(struct fleet *fleet, struct pollfd *fds)
{
	bool reads_input = wants_input(fleet);
	struct pollfd *next = watch(fds, reads_input, STDIN_FILENO, POLLIN);

	next = watch(next, true, fleet->signals, POLLIN);
	next = watch(next, true, console_next_fd(&fleet->console), POLLOUT);
	if (fleet->building) {
		next = watch_wire(next, &fleet->building->wire, true);
		next = watch(next, true, fleet->building->errors, POLLIN);
	}
	for (const struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
		bool reads = host->state != HOST_RUNNING || !console_is_full(&fleet->console);

		if (host_is_open(host))
			next = watch_wire(next, &host->wire, reads);
		next = watch(next, reads, host->ssh_errors, POLLIN);
	}
	if (poll(fds, next - fds, TICK_MS) > 0 && reads_input && fds->revents)
		pass_input(fleet->hosts);
}

/* Returns how many are not done yet.  Each turn starts with another host, so that none is starved
 * by a slow reader of our output. */
static uint32_t serve_hosts(struct fleet *fleet, uint32_t turn)
{
	uint32_t busy = 0, queued = 0;

	for (uint32_t i = 0; i < fleet->count; i++) {
		struct host *host = &fleet->hosts[(i + turn) % fleet->count];

		if (host->ssh > 0)
			host_serve(fleet, host);
		busy += host->ssh > 0;
	}
	for (struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
		if (host->state == HOST_QUEUED && busy < fleet->jobs) {
			host_connect(fleet, host);
			busy += host->ssh > 0;
		}
		queued += host->state == HOST_QUEUED;
	}
	return busy + queued;
}

static void serve_console(struct fleet *fleet)
{
	struct console *console = &fleet->console;
	int before = console->error[STDOUT_FILENO];

	console_flush(console);
	if (fleet->interruptions && console->first &&
	    seconds_now() - MAX(console->moved_at, fleet->interrupted_at) > PATIENCE_SECONDS)
		console_give_up(console, ETIMEDOUT);
	if (console->error[STDOUT_FILENO] == before)
		return;
	if (console->error[STDOUT_FILENO] == ETIMEDOUT) {
		console_say(console, "error", "output was lost, since nothing was reading it");
		return;
	}
	console_say(console, "error", "cannot write to standard output: %s; ending the run",
		    strerror(console->error[STDOUT_FILENO]));
	if (!fleet->interruptions)
		interrupt(fleet, SIGTERM);
}

static uint32_t sum_up(struct fleet *fleet)
{
	text_list failed = { 0 };

	for (uint32_t i = 0; i < fleet->count; i++)
		if (fleet->hosts[i].failed)
			vec_push(fleet->arena, &failed, fleet->hosts[i].address->name);
	if (failed.count && fleet->count > 1)
		console_say(&fleet->console, "error", "%u of %u hosts failed: %s", failed.count,
			    fleet->count, text_list_join(fleet->arena, &failed, " "));
	return failed.count;
}

static void make_room_for_descriptors(void)
{
	struct rlimit limit;

	/* None of our own may take the place of a closed standard one. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			die("cannot open /dev/null: %m");
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 1 << 15));
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int remote_run(struct arena *arena, const struct remote_options *options,
	       const struct remote_task *task)
{
	struct fleet fleet = { .arena = arena,
			       .options = options,
			       .task = task,
			       .jobs = options->jobs ?: USUAL_JOBS,
			       .time_limit = options->time_limit ?: USUAL_TIME_LIMIT,
			       .hosts = arena_array(arena, struct host, options->hosts.count),
			       .count = options->hosts.count };
	struct pollfd *fds =
		arena_array(arena, struct pollfd, FDS_OF_HOST * fleet.count + OTHER_FDS + 1);

	for (uint32_t i = 0; i < fleet.count; i++)
		fleet.hosts[i] = (struct host){ .address = &options->hosts.items[i],
						.index = i,
						.ssh_errors = -1 };
	if (task->is_open_ended && fleet.count > fleet.jobs && !options->jobs)
		caution("only %u of the %u hosts run at a time, and the rest wait for those to "
			"end; "
			"give -T, or raise --remote-jobs",
			fleet.jobs, fleet.count);
	make_room_for_descriptors();
	if (!outputs_claim(&fleet))
		return 1;
	fleet.signals = take_signals();
	if (fleet.signals < 0)
		return !complain("cannot watch for signals: %m");
	for (uint32_t turn = 0;; turn++) {
		heed_signals(&fleet);
		uint32_t left = serve_hosts(&fleet, turn);

		builds_serve(&fleet);
		serve_console(&fleet);
		if (!left && !fleet.building)
			break;
		wait_for_news(&fleet, fds);
	}
	uint32_t failed = sum_up(&fleet);

	while (fleet.console.first) {
		wait_for_news(&fleet, fds);
		heed_signals(&fleet);
		serve_console(&fleet);
	}
	builds_free(&fleet);
	for (uint32_t i = 0; i < fleet.count; i++)
		rotation_close(&fleet.hosts[i].rotation);
	close(fleet.signals);
	return failed || fleet.console.error[STDOUT_FILENO];
}
