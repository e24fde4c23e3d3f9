/* stap-agent: the far end of --remote.  It takes a module and a command, runs the command, sends
 * back what that writes, and ends it if the other end goes away or falls silent. */
#include "common/files/files.h"
#include "common/target/kernel.h"
#include "common/formats/bpf_object.h"
#include "common/files/own_files.h"
#include "common/system/bpf_rights.h"
#include "common/system/process.h"
#include "common/system/signatures.h"
#include "config.h"
#include "common/system/terminal.h"
#include "commands/agent/mirror.h"
#include "hosts/local/host.h"
#include "hosts/remote/questions.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_TIME_LIMIT 60 /* until the other end gives its own */
#define TICK_SECONDS 0.2

/* Once the connection is lost: how often the command is asked to end, before it is killed. */
#define REQUESTS 3
#define REQUEST_SECONDS 10

struct agent {
	struct arena arena;
	struct wire wire;
	int signals;
	uint32_t time_limit;
	double heard_at, beat_at, mirrored_at, asked_at;

	const char *folder; /* temporary */
	struct buffer module;
	struct command command;
	VEC(struct mirror) mirrors;
	bool is_mirrored; /* nothing was left over at the last look */

	pid_t child;
	int streams[3]; /* our ends of its standard ones */
	struct buffer input;
	int ending_signal, requests, status;
	bool has_ended;
	bool is_lost;	 /* the run is being ended, and what it writes may be dropped */
	const char *why; /* if the other end may yet hear it */
};

static struct agent agent = { .time_limit = FIRST_TIME_LIMIT, .streams = { -1, -1, -1 } };

static void say(const struct buffer *line)
{
	/* The newline ends whatever a login script has left unfinished. */
	if (!write_fully(STDOUT_FILENO, "\n", 1) ||
	    !write_fully(STDOUT_FILENO, line->data, line->length))
		exit(1);
}

static _Noreturn void become_root(struct arena *arena)
{
	const struct passwd *user = getpwuid(geteuid());
	struct command sudo = { 0 };
	text_list self = own_program(arena, "stap-agent");
	AUTO_BUFFER struct buffer line = { 0 };

	/* A file that was sent has no name, but for the one in /proc that it was started by. */
	if (starts_with(self.items[0], "/proc/self/"))
		self.items[0] = (const char *)getauxval(AT_EXECFN);
	manifest_add(&line, WIRE_SUDO, user ? user->pw_name : "USER", self.items[0], NULL);
	say(&line);
	command_add(arena, &sudo, "sudo", "-n", "--", self.items[0], NULL);
	if (self.count > 1)
		command_add(arena, &sudo, self.items[1], NULL);
	command_add(arena, &sudo, "--no-sudo", NULL);
	vec_push(arena, &sudo.words, NULL);
	execvp("sudo", (char *const *)sudo.words.items);
	die("cannot run sudo: %m");
}

static void greet(struct arena *arena)
{
	AUTO_BUFFER struct buffer line = { 0 };
	struct utsname system;

	uname(&system);
	manifest_add(&line, WIRE_GREETING, arena_printf(arena, "%d", WIRE_OLDEST_VERSION),
		     arena_printf(arena, "%d", WIRE_VERSION), system.machine, system.release,
		     kernel_running_build_id(arena), arena_printf(arena, "%d", BPF_OBJECT_VERSION), bpf_lacking() ?: "", host_lacks_modules() ?: host_lacks_rights() ?: "", signatures_required() ?: "", NULL);
	say(&line);
}

static void remove_folder(void)
{
	if (agent.folder)
		remove_tree(agent.folder);
	agent.folder = NULL;
}

/* Traces may be large, so a folder that is likely to be on a disk comes first. */
static const char *temporary_path(struct agent *a, const char *name)
{
	const char *parents[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "/run" };

	for (size_t i = 0; !a->folder && i < ARRAY_SIZE(parents); i++)
		if (parents[i] && parents[i][0] == '/' && !strchr(parents[i], '%'))
			a->folder = mkdtemp(
				arena_printf(&a->arena, "%s/stap-agent.XXXXXX", parents[i]));
	if (!a->folder)
		die("cannot make a folder in /var/tmp, /tmp or /run: %m; make room in one of them");
	return arena_printf(&a->arena, "%s/%s", a->folder, name);
}

static const char *plain_name(struct agent *a, const struct wire_message *message)
{
	const char *name = wire_text(&a->arena, message);

	if (!*name || *name == '.' || strchr(name, '/'))
		die("'%s' is not a plain file name", name);
	return name;
}

static const char *place_module(struct agent *a, const char *name)
{
	const char *path = temporary_path(a, name);

	if (!replace_file(path, a->module.data, a->module.length, 0600))
		die("cannot write %s: %m; make room there", path);
	buffer_free(&a->module);
	return path;
}

static const char *place_output(struct agent *a, uint32_t number, const char *name)
{
	const char *folder = temporary_path(a, arena_printf(&a->arena, "output%u", number));

	if (!make_folders(folder, 0700))
		die("cannot make the folder %s: %m; make room there", folder);
	vec_push(&a->arena, &a->mirrors,
		 ((struct mirror){ .arena = &a->arena, .number = number, .folder = folder }));
	return arena_printf(&a->arena, "%s/%s", folder, name);
}

static _Noreturn void become_command(struct agent *a, const int *streams, pid_t parent)
{
	sigset_t none;

	/* Should we be killed outright, the module must not stay. */
	if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent)
		_exit(1);
	for (int fd = 0; fd < 3; fd++)
		dup2(streams[fd], fd);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	vec_each(setting, &a->command.environment)
		putenv((char *)setting);
	terminal_claim_pipes();
	vec_push(&a->arena, &a->command.words, NULL);
	execv(a->command.words.items[0], (char *const *)a->command.words.items);
	complain("cannot run %s: %m; install the whole of spile-runtime on this host",
		 a->command.words.items[0]);
	_exit(1);
}

static void start(struct agent *a)
{
	pid_t self = getpid();
	int theirs[3];

	if (a->child || !a->command.words.count)
		die("the other end asked for a run out of turn");
	for (int fd = 0; fd < 3; fd++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC) != 0)
			die("cannot make a pipe: %m");
		theirs[fd] = ends[fd != STDIN_FILENO];
		a->streams[fd] = ends[fd == STDIN_FILENO];
		fcntl(a->streams[fd], F_SETFL, O_NONBLOCK);
	}
	a->child = fork();
	if (a->child < 0)
		die("cannot start a process: %m");
	if (a->child == 0)
		become_command(a, theirs, self);
	for (int fd = 0; fd < 3; fd++)
		close(theirs[fd]);
	wire_send(&a->wire, WIRE_WANT_INPUT, 0, NULL, 0);
}

static void close_stream(struct agent *a, int fd)
{
	close_indirect(&a->streams[fd]);
	a->streams[fd] = -1;
}

static void pass_signal(struct agent *a, int number)
{
	if (number != SIGUSR1 && number != SIGUSR2)
		a->ending_signal = number;
	if (a->child > 0 && !a->has_ended)
		kill(a->child, number);
}

static void take_word(struct agent *a, const struct wire_message *message)
{
	text_list *words = &a->command.words;

	if (message->kind == WIRE_MODULE_WORD)
		vec_push(&a->arena, words, place_module(a, plain_name(a, message)));
	else if (message->kind == WIRE_OUTPUT_WORD)
		vec_push(&a->arena, words, place_output(a, message->value, plain_name(a, message)));
	else if (words->count)
		vec_push(&a->arena, words, wire_text(&a->arena, message));
	else
		*words = own_program(&a->arena, plain_name(a, message));
}

static void obey(struct agent *a, const struct wire_message *message)
{
	switch (message->kind) {
	case WIRE_HELLO:
		if (message->value < WIRE_OLDEST_VERSION || message->value > WIRE_VERSION)
			die("version %u of the link is not spoken here; install the same release "
			    "of spile at both ends",
			    message->value);
		break;
	case WIRE_TIME_LIMIT:
		a->time_limit = MAX(message->value, 1);
		break;
	case WIRE_QUESTION:
	case WIRE_READ:
	case WIRE_FACT:
		questions_answer(&a->wire, message);
		break;
	case WIRE_MODULE:
		buffer_add(&a->module, message->data, message->length);
		break;
	case WIRE_WORD:
	case WIRE_MODULE_WORD:
	case WIRE_OUTPUT_WORD:
		take_word(a, message);
		break;
	case WIRE_SETTING:
		vec_push(&a->arena, &a->command.environment, wire_text(&a->arena, message));
		break;
	case WIRE_START:
		start(a);
		break;
	case WIRE_STDIN:
		if (message->length)
			buffer_add(&a->input, message->data, message->length);
		else
			close_stream(a, STDIN_FILENO);
		break;
	case WIRE_SIGNAL:
		pass_signal(a, (int)message->value);
		break;
	}
}

static void feed_input(struct agent *a)
{
	struct buffer *input = &a->input;

	if (!input->length || a->streams[STDIN_FILENO] < 0)
		return;
	ssize_t count = write(a->streams[STDIN_FILENO], input->data, input->length);

	if (count < 0 && errno != EAGAIN)
		close_stream(a, STDIN_FILENO);
	if (count <= 0)
		return;
	input->length -= count;
	memmove(input->data, input->data + count, input->length);
	if (!input->length)
		wire_send(&a->wire, WIRE_WANT_INPUT, 0, NULL, 0);
}

static bool has_room(const struct agent *a)
{
	return wire_backlog(&a->wire) < WIRE_CHUNK;
}

static void relay(struct agent *a, int fd)
{
	static char bytes[1 << 20]; /* as much as a pipe can be made to hold */
	ssize_t count = a->streams[fd] < 0 ? 0 : read(a->streams[fd], bytes, sizeof(bytes));

	if (count == 0)
		close_stream(a, fd);
	else if (count > 0 && (has_room(a) || !a->is_lost))
		wire_send(&a->wire, fd == STDOUT_FILENO ? WIRE_STDOUT : WIRE_STDERR, 0, bytes,
			  count);
}

static void notice_end(struct agent *a)
{
	siginfo_t end = { 0 };

	if (a->child <= 0 || a->has_ended ||
	    waitid(P_PID, a->child, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
		return;

	/* As at a terminal, all that the command started hears of it too. */
	if (a->ending_signal)
		kill(-a->child, a->ending_signal);
	a->status = command_wait(a->child);
	a->has_ended = true;
	a->is_mirrored = false;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		relay(a, fd);
		close_stream(a, fd);
	}
}

static void listen_to_other_end(struct agent *a)
{
	struct signalfd_siginfo signal;
	struct wire_message message;

	if (wire_receive(&a->wire)) {
		while (!a->is_lost && wire_next(&a->wire, &message))
			obey(a, &message);
		a->heard_at = seconds_now();
	}
	while (read(a->signals, &signal, sizeof(signal)) == sizeof(signal))
		if (signal.ssi_signo != SIGCHLD)
			a->why = "a signal on this host ended the run";
	if (seconds_now() - a->heard_at > a->time_limit)
		a->why = "the connection was silent for too long, so the run was ended; if stap "
			 "was suspended or the network is slow, raise --remote-timeout";
	a->is_lost = a->why || a->wire.ended || a->wire.broken;
}

static void keep_time(struct agent *a)
{
	double now = seconds_now();

	if (a->is_lost && (!a->requests || now - a->asked_at > REQUEST_SECONDS)) {
		pass_signal(a, a->requests++ < REQUESTS ? SIGTERM : SIGKILL);
		a->asked_at = now;
	}
	if (now - a->beat_at > (double)a->time_limit / WIRE_BEATS && has_room(a)) {
		wire_send(&a->wire, WIRE_ALIVE, 0, NULL, 0);
		a->beat_at = now;
	}
	if (a->is_lost || !has_room(a) || (a->is_mirrored && now - a->mirrored_at < TICK_SECONDS))
		return;
	a->is_mirrored = true;
	a->mirrored_at = now;
	for (uint32_t i = 0; i < a->mirrors.count; i++)
		a->is_mirrored &= mirror_update(&a->mirrors.items[i], &a->wire);
}

/* Never waits for the other end to read, so that its silence is always noticed. */
static void take_turn(struct agent *a)
{
	bool reads = has_room(a) || a->is_lost;
	bool writes = wire_backlog(&a->wire) || (!a->is_mirrored && !a->is_lost);
	struct pollfd ready[] = {
		{ a->input.length ? a->streams[STDIN_FILENO] : -1, POLLOUT, 0 },
		{ reads ? a->streams[STDOUT_FILENO] : -1, POLLIN, 0 },
		{ reads ? a->streams[STDERR_FILENO] : -1, POLLIN, 0 },
		{ a->wire.ended ? -1 : a->wire.in, POLLIN, 0 },
		{ writes ? a->wire.out : -1, POLLOUT, 0 },
		{ a->signals, POLLIN, 0 },
	};
	double wait = a->mirrors.count ? TICK_SECONDS : MIN(a->time_limit * 0.5 / WIRE_BEATS, 5);

	poll(ready, ARRAY_SIZE(ready), (int)(wait * 1000));
	listen_to_other_end(a);
	feed_input(a);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (ready[fd].revents)
			relay(a, fd);
	notice_end(a);
	keep_time(a);
	wire_flush(&a->wire);
}

static int serve(struct agent *a)
{
	while (a->is_lost ? a->child && !a->has_ended : !a->has_ended || !a->is_mirrored)
		take_turn(a);
	remove_folder();
	vec_each(mirror, &a->mirrors)
		a->status = a->status ?: mirror.failed;
	a->mirrors.count = 0;
	if (a->wire.ended)
		return 1;
	if (a->why)
		wire_send_text(&a->wire, WIRE_STDERR, 0,
			       arena_printf(&a->arena, "stap-agent: error: %s\n", a->why));
	wire_send(&a->wire, WIRE_EXIT, a->is_lost ? 1 : a->status, NULL, 0);
	while (!a->is_lost && wire_backlog(&a->wire))
		take_turn(a);
	wire_drain(&a->wire, 1000);
	return a->is_lost;
}

static int take_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGTERM };
	sigset_t signals;

	sigemptyset(&signals);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* Under direct: we share a terminal with stap, which passes these on itself. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&signals, numbers[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		die("cannot watch for signals: %m");
	return fd;
}

int main(int argc, char **argv)
{
	static const char usage[] =
		"Usage: stap-agent [--no-sudo]\n"
		"Runs a script for 'stap --remote' on another machine, which starts it by ssh.\n"
		"Unless it is root or has --no-sudo, it starts itself again with sudo -n.";
	const char *flag = argc > 1 ? argv[1] : "";

	if (same_text(flag, "--version") || same_text(flag, "-V"))
		return puts("stap-agent, of " PACKAGE_NAME " version " PACKAGE_VERSION) < 0;
	if (same_text(flag, "--help") || same_text(flag, "-h"))
		return puts(usage) < 0;
	if (argc > 1 + same_text(flag, "--no-sudo"))
		die("there is no option %s; see stap-agent --help", argv[argc - 1]);
	if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
		die("this program is for stap --remote to start, and cannot work on a terminal");
	if (argc == 1 && geteuid() != 0)
		become_root(&agent.arena);
	agent.signals = take_signals();
	atexit(remove_folder);
	greet(&agent.arena);
	wire_open(&agent.wire, STDIN_FILENO, STDOUT_FILENO);
	agent.heard_at = seconds_now();
	return serve(&agent);
}
