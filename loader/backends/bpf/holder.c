/* The process that holds a detached run, and the visits to it: see bpf.h.
 *
 * A visitor sends its descriptors and a struct visit, then its words and its environment.  After
 * that it sends a byte for each signal that it gets, and gets one with the status at the end. */
#include "loader/backends/bpf/bpf.h"
#include "loader/backends/bpf/run.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define VISIT_VERSION 1
#define FILES 4 /* standard input, output and error, and the folder */
#define MOST_VISIT (4 << 20)

/* In place of a status */
#define IS_BUSY 255
#define IS_STRANGE 254

struct visit {
	uint32_t version, word_count, size;
};

union files {
	struct cmsghdr header;
	char room[CMSG_SPACE(FILES * sizeof(int))];
};

static struct {
	bool is_holder;
	int visitor, listener, end;
	pthread_t porter;
	struct arena arena;
} holder;

static struct msghdr message_of(struct iovec *data, union files *files)
{
	return (struct msghdr){ .msg_iov = data,
				.msg_iovlen = 1,
				.msg_control = files,
				.msg_controllen = sizeof(*files) };
}

static int connect_to(const char *name)
{
	struct sockaddr_un address = socket_of(name);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	int error = errno;

	close(fd);
	errno = error;
	return -1;
}

text_list bpf_held_runs(struct arena *arena, const char *pattern)
{
	text_list names = { 0 };
	glob_t found;

	if (glob(socket_of(pattern).sun_path, 0, NULL, &found) != 0)
		return names;
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(arena, &names, arena_strdup(arena, basename(dirname(found.gl_pathv[i]))));
	globfree(&found);
	return names;
}

static bool send_visit(int fd, char *const *argv)
{
	AUTO_CLOSE int folder = open(".", O_PATH | O_CLOEXEC);
	AUTO_BUFFER struct buffer words = { 0 };
	struct visit visit = { .version = VISIT_VERSION };
	union files files = { .header = { CMSG_LEN(FILES * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = message_of(&(struct iovec){ &visit, sizeof(visit) }, &files);

	for (; *argv; argv++, visit.word_count++)
		buffer_add(&words, *argv, strlen(*argv) + 1);
	for (char **setting = environ; *setting; setting++)
		buffer_add(&words, *setting, strlen(*setting) + 1);
	visit.size = words.length;
	memcpy(CMSG_DATA(&files.header),
	       (int[FILES]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, folder },
	       FILES * sizeof(int));
	return folder >= 0 && sendmsg(fd, &message, MSG_NOSIGNAL) > 0 &&
	       write_fully(fd, words.data, words.length);
}

int bpf_visit(const char *name, char *const *argv)
{
	static const int passed[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGPIPE };
	AUTO_CLOSE int fd = connect_to(name);
	struct signalfd_siginfo signal;
	struct ucred peer = { 0 };
	struct sigaction hangup;
	uint8_t status;
	sigset_t set;

	if (fd < 0)
		return !complain("cannot attach to %s: %s", name,
				 errno == EACCES ? "only the user who started it may; use sudo"
						 : strerror(errno));
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) != 0 ||
	    peer.uid != geteuid())
		return !complain("cannot attach to %s: user %u started it, and would get this "
				 "terminal; run staprun as that user",
				 name, peer.uid);
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		sigaddset(&set, passed[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN) /* nohup */
		sigdelset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	AUTO_CLOSE int signals = signalfd(-1, &set, SFD_CLOEXEC);
	struct pollfd ready[] = { { fd, POLLIN, 0 }, { signals, POLLIN, 0 } };

	if (!send_visit(fd, argv) && errno != EPIPE && errno != ECONNRESET) /* or it is busy */
		return !complain("cannot hand this folder and terminal to %s: %m", name);
	while (poll(ready, ARRAY_SIZE(ready), -1) < 0 || !ready[0].revents)
		if (ready[1].revents && read(signals, &signal, sizeof(signal)) > 0 &&
		    signal.ssi_signo != SIGPIPE)
			send(fd, &(uint8_t){ signal.ssi_signo }, 1, MSG_NOSIGNAL);
	if (read(fd, &status, 1) != 1)
		return !complain("the process that held %s has ended, and the run with it", name);
	if (status == IS_BUSY)
		return !complain("%s has a loader already; detach that one with SIGQUIT (Ctrl-\\), "
				 "or end the run with SIGINT",
				 name);
	return status != IS_STRANGE
		       ? status
		       : !complain("%s is held by another version of staprun; use that one", name);
}

bool bpf_is_holder(void)
{
	return holder.is_holder;
}

static void answer(int visitor, uint8_t status)
{
	send(visitor, &status, 1, MSG_NOSIGNAL);
	close(visitor);
}

/* Passes the visitor's signals on, and turns others away.  A visitor that is killed ends the run.
 */
static void *attend(void *unused)
{
	struct pollfd ready[] = { { holder.end, POLLIN, 0 },
				  { holder.visitor, POLLIN, 0 },
				  { holder.listener, POLLIN, 0 } };

	while (poll(ready, ARRAY_SIZE(ready), -1) < 0 || !ready[0].revents) {
		uint8_t number = SIGTERM;

		if (ready[1].revents && read(holder.visitor, &number, 1) != 1)
			ready[1].fd = -1;
		if (ready[1].revents)
			kill(getpid(), number);
		if (ready[2].revents)
			answer(accept4(holder.listener, NULL, NULL, SOCK_CLOEXEC), IS_BUSY);
	}
	return unused;
}

static char **take_words(const struct visit *visit, char *text)
{
	char **words = arena_array(&holder.arena, char *, visit->word_count + 1);
	const char *end = text + visit->size;

	clearenv();
	for (uint32_t i = 0; text < end; text += strlen(text) + 1, i++) {
		if (i < visit->word_count)
			words[i] = text;
		else
			putenv(text);
	}
	return words;
}

static char **receive_visit(int fd)
{
	struct visit visit = { 0 };
	union files files = { 0 };
	struct msghdr message = message_of(&(struct iovec){ &visit, sizeof(visit) }, &files);
	int given[FILES];

	if (recvmsg(fd, &message, MSG_CMSG_CLOEXEC) != sizeof(visit) ||
	    files.header.cmsg_len != CMSG_LEN(sizeof(given)))
		return NULL;
	memcpy(given, CMSG_DATA(&files.header), sizeof(given));
	char *text = visit.version == VISIT_VERSION && visit.word_count < visit.size &&
				     visit.size < MOST_VISIT
			     ? arena_alloc(&holder.arena, visit.size + 1)
			     : NULL;
	bool is_whole = text && recv(fd, text, visit.size, MSG_WAITALL) == visit.size &&
			fchdir(given[FILES - 1]) == 0;

	for (int i = 0; i < FILES; i++) {
		if (is_whole && i <= STDERR_FILENO)
			dup2(given[i], i);
		close(given[i]);
	}
	return is_whole ? take_words(&visit, text) : NULL;
}

static void leave_terminal(void)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	fflush(NULL);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	if (chdir("/") != 0)
		caution("cannot leave this folder: %m");
}

/* Returns false in the process that was the loader. */
static bool become_holder(struct bpf_run *run)
{
	fflush(NULL);
	let_child_have_heap(run, true);
	pid_t child = fork();

	if (child < 0)
		die("cannot go into the background, so the run has ended: %m");
	if (child)
		return false;
	let_child_have_heap(run, false);
	setsid();
	leave_terminal();
	header_of(run)->loader_pid = getpid();
	holder.is_holder = true;
	holder.listener = fcntl(run->listener, F_DUPFD_CLOEXEC, 0);
	holder.end = eventfd(0, EFD_CLOEXEC);
	return true;
}

/* Signals are for a session to take.  Between two, those that end a process end the run. */
static char **await_visit(void)
{
	const struct timeval patience = { .tv_sec = 10 }; /* with a visitor that has been stopped */
	sigset_t all, none;
	char **words = NULL;

	sigfillset(&all);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		;
	if (!held_run->keeper)
		start_keeper(held_run);
	while (!words) {
		if (ppoll(&(struct pollfd){ holder.listener, POLLIN, 0 }, 1, NULL, &none) <= 0)
			continue;
		holder.visitor = accept4(holder.listener, NULL, NULL, SOCK_CLOEXEC);
		setsockopt(holder.visitor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		words = receive_visit(holder.visitor);
		if (!words)
			answer(holder.visitor, IS_STRANGE);
	}
	pthread_create(&holder.porter, NULL, attend, NULL);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	return words;
}

char **bpf_hold(int status)
{
	if (holder.is_holder) {
		eventfd_write(holder.end, 1);
		pthread_join(holder.porter, NULL);
		eventfd_read(holder.end, &(eventfd_t){ 0 });
		leave_terminal();
		answer(holder.visitor, status);
	}
	return held_run && (holder.is_holder || become_holder(held_run)) ? await_visit() : NULL;
}
