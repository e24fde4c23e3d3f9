/* Our end of the link.  One thread copies the guest's output, and may wait as long as its reader
 * likes; the calling thread sends input and signals, and keeps the time. */
#include "common/system/terminal.h"
#include "hosts/vm/machine.h"

#include "common/files/files.h"
#include "hosts/vm/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BOOT_SECONDS 300
#define BOOT_CHECK_SECONDS 1.0
#define SEND_SECONDS 60
#define INTERRUPTS_TO_ABORT 3

struct session {
	struct machine *machine;
	const text_list *words;
	int signals;
	int news[2]; /* a pipe of link_headers from the copying thread */
	bool booted, input_wanted, output_lost, over;
	int interrupts;
	enum ending ending;
	int status;
};

/* A failure shows soon enough as the end of the link. */
static void send_message(struct session *session, enum link_kind kind, int value, const void *data,
			 size_t length)
{
	struct link_header header = { .kind = kind, .value = value, .length = length };
	int link = session->machine->link;

	if (!write_fully(link, &header, sizeof(header)) || !write_fully(link, data, length))
		shutdown(link, SHUT_WR);
}

static void send_value(struct session *session, enum link_kind kind, int value)
{
	send_message(session, kind, value, "", 0);
}

static void send_text(struct session *session, enum link_kind kind, int value, const char *text)
{
	send_message(session, kind, value, text, strlen(text) + 1);
}

static bool outputs_are_one(void)
{
	struct stat out;
	struct stat err;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
	       out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static void send_job(struct session *session)
{
	const struct vm_options *options = session->machine->options;
	AUTO_FREE char *folder = getcwd(NULL, 0);
	char name[256] = "";
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	send_message(session, LINK_CLOCK, 0, &now, sizeof(now));
	gethostname(name, sizeof(name) - 1);
	send_text(session, LINK_HOSTNAME, 0, name);
	send_text(session, LINK_FOLDER, 0, folder ? folder : "/");
	vec_each(word, session->words)
		send_text(session, LINK_WORD, 0, word);
	send_text(session, LINK_SETTING, 0, terminal_setting());
	for (char **setting = environ; *setting; setting++)
		if (!starts_with(*setting, "SPILE_SYSROOT="))
			send_text(session, LINK_SETTING, 0, *setting);
	vec_each(share, &options->shares)
		send_text(session, share.in_place ? LINK_SHARE : LINK_OUTPUT, (int)share_index,
			  share.folder);
	if (options->disks.count)
		send_value(session, LINK_DISKS, 0);
	if (options->forwards.count)
		send_value(session, LINK_NETWORK, 0);
	send_value(session, LINK_START, outputs_are_one());
}

static bool receive(int link, void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = read(link, (char *)data + done, length - done);

		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			return false;
	}
	return true;
}

/* Unlike write_fully(), this waits on a descriptor that our caller left non-blocking. */
static bool deliver(int fd, const char *data, size_t length)
{
	struct pollfd watch = { .fd = fd, .events = POLLOUT };

	for (size_t done = 0; done < length;) {
		ssize_t wrote = write(fd, data + done, length - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&watch, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static void *copy_output(void *argument)
{
	struct session *session = argument;
	int link = session->machine->link;
	static char data[LINK_CHUNK];
	bool broken[] = { [STDOUT_FILENO] = false, [STDERR_FILENO] = false };
	struct link_header header;

	while (receive(link, &header, sizeof(header)) && header.length <= sizeof(data) &&
	       receive(link, data, header.length)) {
		if (header.kind == LINK_STDOUT || header.kind == LINK_STDERR) {
			int fd = header.kind == LINK_STDOUT ? STDOUT_FILENO : STDERR_FILENO;

			if (broken[fd] || deliver(fd, data, header.length))
				continue;
			broken[fd] = true;
			if (errno != EPIPE)
				session->output_lost =
					!complain("cannot write the guest's output: %m");
			header = (struct link_header){ LINK_CLOSE, (int)header.kind, 0 };
		}
		write_fully(session->news[1], &header, sizeof(header));
	}
	header = (struct link_header){ .kind = LINK_EXIT, .value = -1 };
	write_fully(session->news[1], &header, sizeof(header));
	return NULL;
}

static void finish(struct session *session, enum ending ending, int status)
{
	session->over = true;
	session->ending = ending;
	session->status = status;
}

static void take_news(struct session *session)
{
	struct link_header news;

	if (!receive(session->news[0], &news, sizeof(news)))
		die("lost the link to the guest: %m");
	if (news.kind == LINK_READY) {
		session->booted = true;
		send_job(session);
	} else if (news.kind == LINK_WANT_INPUT) {
		session->input_wanted = true;
	} else if (news.kind == LINK_CLOSE) {
		send_value(session, LINK_CLOSE, news.value);
	} else if (news.value >= 0) {
		finish(session, ENDING_EXITED, news.value);
	} else {
		finish(session, session->booted ? ENDING_DIED : ENDING_NO_BOOT, 0);
	}
}

static void take_signal(struct session *session)
{
	struct signalfd_siginfo info;

	if (read(session->signals, &info, sizeof(info)) != sizeof(info))
		return;
	int number = (int)info.ssi_signo;
	bool from_terminal = info.ssi_code == SI_KERNEL;
	bool ends = number != SIGUSR1 && number != SIGUSR2;

	if (from_terminal && number == SIGINT)
		session->interrupts++;
	if (number == SIGALRM)
		finish(session, ENDING_TIMED_OUT, 0);
	else if (ends && (!session->booted || session->interrupts >= INTERRUPTS_TO_ABORT))
		finish(session, ENDING_ABORTED, 128 + number);
	else if (session->booted)
		/* A terminal signals a whole group, and a shell passes nothing on. */
		send_value(session, LINK_SIGNAL,
			   from_terminal || session->machine->options->shell ? -number : number);
}

static void take_input(struct session *session)
{
	char data[LINK_CHUNK];
	ssize_t got = read(STDIN_FILENO, data, sizeof(data));

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	send_message(session, LINK_STDIN, 0, data, got > 0 ? got : 0);
	session->input_wanted = false;
}

static void serve(struct session *session)
{
	struct machine *machine = session->machine;
	unsigned limit = machine->options->time_limit;
	double deadline =
		machine->started + (limit ? limit - machine->earlier_seconds : BOOT_SECONDS);

	while (!session->over) {
		struct pollfd watches[] = {
			{ session->news[0], POLLIN, 0 },
			{ session->signals, POLLIN, 0 },
			{ session->input_wanted ? STDIN_FILENO : -1, POLLIN, 0 },
		};
		bool timed = limit || !session->booted;
		double left = deadline - seconds_now();
		double wait = session->booted ? left : MIN(left, BOOT_CHECK_SECONDS);

		if (timed && left <= 0)
			finish(session, limit ? ENDING_TIMED_OUT : ENDING_NO_BOOT, 0);
		else if (poll(watches, ARRAY_SIZE(watches), timed ? (int)(wait * 1000) + 1 : -1) <
			 0)
			continue;
		else if (watches[1].revents)
			take_signal(session);
		else if (!session->booted && seconds_now() < deadline &&
			 machine_needs_new_boot(machine))
			finish(session, ENDING_BOOT_AGAIN, 0);
		else if (watches[0].revents)
			take_news(session);
		else if (watches[2].revents)
			take_input(session);
	}
}

enum ending machine_serve(struct machine *machine, const text_list *words, int *status)
{
	static const int caught[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	struct session session = { .machine = machine, .words = words };
	struct timeval patience = { .tv_sec = SEND_SECONDS };
	struct sigaction hangup;
	sigset_t held;
	sigset_t before;
	pthread_t copier;

	sigemptyset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&held, caught[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&held, SIGHUP); /* under nohup */
	session.signals = signalfd(-1, &held, SFD_CLOEXEC);
	/* In the background, a terminal's input then reads as ended, and does not stop us. */
	sigaddset(&held, SIGTTIN);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);

	setsockopt(machine->link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (session.signals < 0 || pipe2(session.news, O_CLOEXEC) != 0 ||
	    pthread_create(&copier, NULL, copy_output, &session) != 0)
		die("cannot serve the guest: %m");

	serve(&session);

	machine_stop(machine);
	pthread_cancel(copier);
	pthread_join(copier, NULL);
	/* A signal that came too late for the command must not hide its status. */
	while (sigtimedwait(&held, NULL, &(struct timespec){ 0 }) > 0)
		;
	signal(SIGPIPE, on_broken_pipe);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(session.signals);
	close(session.news[0]);
	close(session.news[1]);
	*status = session.status == 0 && session.output_lost ? 1 : session.status;
	return session.ending;
}
