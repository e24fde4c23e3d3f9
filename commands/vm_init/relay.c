/* Stands between the command's pipes and the port.  Nothing here waits for a slow reader, so a
 * signal gets through however much output is queued. */
#include "commands/vm_init/guest.h"
#include "common/system/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAMS 2 /* output, then errors */

struct relay {
	int port, deaths;
	pid_t child;
	int status; /* -1 while the child runs */

	int input;
	char *unwritten; /* a message of input, of which the command has taken `input_done` bytes */
	size_t input_length, input_done;
	bool must_ask;

	int outputs[STREAMS];
	int owed[STREAMS]; /* what was in the pipe when the child ended, less what is sent since */
	int turn;

	struct {
		struct link_header header;
		char data[LINK_CHUNK];
	} message;
	size_t message_length, message_done;
};

static void shut(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static _Noreturn void become_command(char **words, char **environment, const int streams[3])
{
	sigset_t none;

	for (int i = 0; i < 3; i++)
		dup2(streams[i], i);
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	environ = environment;
	terminal_claim_pipes();
	execvp(words[0], words);
	fprintf(stderr, "stap: cannot run %s in the guest: %m\n", words[0]);
	_exit(127);
}

static void start(struct relay *relay, char **words, char **environment, bool one_stream)
{
	int in[2];
	int out[2];
	int err[2];
	int started[2];
	sigset_t held;
	char byte;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	relay->deaths = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
	sigaddset(&held, SIGPIPE);
	sigprocmask(SIG_BLOCK, &held, NULL);
	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || pipe2(err, O_CLOEXEC) ||
	    pipe2(started, O_CLOEXEC))
		give_up("cannot make a pipe");
	relay->child = fork();
	if (relay->child < 0)
		give_up("cannot fork");
	if (relay->child == 0)
		become_command(words, environment,
			       (int[]){ in[0], out[1], one_stream ? out[1] : err[1] });
	close(in[0]);
	close(out[1]);
	close(err[1]);
	close(started[1]);
	/* A signal for the child's group must find the group there. */
	if (read(started[0], &byte, 1) < 0)
		give_up("cannot start the command");
	close(started[0]);
	relay->input = in[1];
	relay->outputs[0] = out[0];
	relay->outputs[1] = err[0];
	fcntl(relay->input, F_SETFL, O_NONBLOCK);
}

static void reap(struct relay *relay)
{
	struct signalfd_siginfo info;
	int status;

	if (read(relay->deaths, &info, sizeof(info)) < 0)
		return;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid != relay->child)
			continue;
		relay->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		/* What it left in the background may hold the pipes open for ever. */
		for (int i = 0; i < STREAMS; i++)
			if (ioctl(relay->outputs[i], FIONREAD, &relay->owed[i]) != 0 ||
			    relay->owed[i] == 0)
				shut(&relay->outputs[i]);
	}
}

static void obey(struct relay *relay)
{
	struct link_header header;
	char *data = port_receive(relay->port, &header);

	if (header.kind == LINK_STDIN && header.length > 0) {
		free(relay->unwritten);
		relay->unwritten = data;
		relay->input_length = header.length;
		relay->input_done = 0;
		return;
	}
	free(data);
	if (header.kind == LINK_STDIN)
		shut(&relay->input);
	else if (header.kind == LINK_CLOSE)
		shut(&relay->outputs[header.value == LINK_STDERR]);
	else if (relay->status < 0)
		kill(header.value < 0 ? -relay->child : relay->child, abs(header.value));
}

static void feed_input(struct relay *relay)
{
	ssize_t wrote = write(relay->input, relay->unwritten + relay->input_done,
			      relay->input_length - relay->input_done);

	if (wrote < 0 && errno != EAGAIN)
		shut(&relay->input);
	if (wrote > 0)
		relay->input_done += wrote;
	relay->must_ask = relay->input_done == relay->input_length;
}

static void queue(struct relay *relay, enum link_kind kind, size_t length)
{
	relay->message.header = (struct link_header){ .kind = kind, .length = length };
	relay->message_length = sizeof(struct link_header) + length;
	relay->message_done = 0;
}

static void take_output(struct relay *relay, int stream)
{
	ssize_t got = read(relay->outputs[stream], relay->message.data, LINK_CHUNK);

	if (got > 0) {
		queue(relay, stream ? LINK_STDERR : LINK_STDOUT, got);
		relay->owed[stream] -= relay->status < 0 ? 0 : (int)got;
	}
	if (got <= 0 || (relay->status >= 0 && relay->owed[stream] <= 0))
		shut(&relay->outputs[stream]);
	relay->turn = !stream;
}

static bool is_sending(const struct relay *relay)
{
	return relay->message_done < relay->message_length;
}

static void send_some(struct relay *relay)
{
	ssize_t wrote = write(relay->port, (char *)&relay->message + relay->message_done,
			      relay->message_length - relay->message_done);

	if (wrote > 0)
		relay->message_done += wrote;
	else if (errno != EAGAIN)
		give_up("cannot write to stap");
}

static void step(struct relay *relay)
{
	enum {
		PORT = STREAMS,
		DEATHS,
		INPUT,
		WATCHES
	};

	if (relay->must_ask && !is_sending(relay)) {
		queue(relay, LINK_WANT_INPUT, 0);
		relay->must_ask = false;
	}
	bool sending = is_sending(relay);
	struct pollfd watches[WATCHES] = {
		{ sending ? -1 : relay->outputs[0], POLLIN, 0 },
		{ sending ? -1 : relay->outputs[1], POLLIN, 0 },
		[PORT] = { relay->port, sending ? POLLIN | POLLOUT : POLLIN, 0 },
		[DEATHS] = { relay->deaths, POLLIN, 0 },
		[INPUT] = { relay->input_done < relay->input_length ? relay->input : -1, POLLOUT,
			    0 },
	};

	if (poll(watches, WATCHES, -1) < 0)
		return;
	if (watches[relay->turn].revents)
		take_output(relay, relay->turn);
	else if (watches[!relay->turn].revents)
		take_output(relay, !relay->turn);
	if (is_sending(relay))
		send_some(relay);
	if (watches[INPUT].revents)
		feed_input(relay);
	if (watches[PORT].revents & ~POLLOUT)
		obey(relay);
	if (watches[DEATHS].revents)
		reap(relay);
}

int relay_command(int port, char **words, char **environment, bool one_stream)
{
	static struct relay relay = { .status = -1, .must_ask = true };

	relay.port = port;
	start(&relay, words, environment, one_stream);
	while (relay.status < 0 || relay.outputs[0] >= 0 || relay.outputs[1] >= 0 ||
	       is_sending(&relay))
		step(&relay);
	return relay.status;
}
