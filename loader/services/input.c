/* Passes standard input to the module, for input.char and input.line. */
#include "loader/services/table.h"
#include "stp_input.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#define RETRY_MS 5

/* There is one standard input, so the two services share one reader. */
static struct {
	struct session *session;
	const char *part; /* NULL while there is no thread */
	pthread_t thread;
	int stop;
	struct termios terminal;
	bool terminal_changed;
} reader;

static bool pass(const char *data, size_t size)
{
	struct pollfd stop = { .fd = reader.stop, .events = POLLIN };

	while (!program_upload(&reader.session->program, reader.part, data, size)) {
		if (errno != EAGAIN && errno != EBUSY)
			session_warn(reader.session, "cannot pass input to the script: %m");
		if (errno != EAGAIN || poll(&stop, 1, RETRY_MS) > 0)
			return false;
	}
	return true;
}

/* Anywhere else, the thread may hold a lock. */
static ssize_t read_or_be_cancelled(char *to, size_t size)
{
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	ssize_t got = read(STDIN_FILENO, to, size);

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	return got;
}

static void *read_input(void *unused)
{
	struct pollfd ready[] = { { reader.stop, POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };
	char data[256];
	sigset_t all;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	/* With SIGTTIN blocked, a background job gets an error, and is not stopped. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (poll(ready, 2, -1) > 0 && !ready[0].revents) {
		ssize_t got = read_or_be_cancelled(data + 1, sizeof(data) - 1);

		if (got < 0 && errno == EAGAIN)
			continue;
		if (got < 0)
			session_warn(reader.session, "input probes get no more input: %m");
		data[0] = got > 0 ? STP_INPUT_TEXT : STP_INPUT_END;
		if (!pass(data, got > 0 ? got + 1 : 1) || got <= 0)
			break;
	}
	return unused;
}

static bool start_reader(struct session *session, const char *part)
{
	if (reader.part)
		return true;
	reader.session = session;
	reader.stop = eventfd(0, EFD_CLOEXEC);
	if (reader.stop < 0)
		return complain("cannot read standard input: %m");
	reader.part = part;
	errno = pthread_create(&reader.thread, NULL, read_input, NULL);
	if (!errno)
		return true;
	complain("cannot start a thread to read standard input: %m");
	close(reader.stop);
	reader.part = NULL;
	return false;
}

static bool open_lines(struct session *session, void **state)
{
	(void)state;
	return start_reader(session, input_line_service.part);
}

static bool open_bytes(struct session *session, void **state)
{
	struct termios keys;

	(void)state;
	if (!start_reader(session, input_char_service.part))
		return false;
	if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &reader.terminal) != 0)
		return true;
	keys = reader.terminal;
	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	reader.terminal_changed = tcsetattr(STDIN_FILENO, TCSANOW, &keys) == 0;
	return true;
}

static void stop_reader(struct session *session, void *state)
{
	(void)session;
	(void)state;
	if (!reader.part)
		return;
	/* The command of -c may have taken the input that the thread is now blocked reading. */
	eventfd_write(reader.stop, 1);
	pthread_cancel(reader.thread);
	pthread_join(reader.thread, NULL);
	close(reader.stop);
	if (reader.terminal_changed)
		tcsetattr(STDIN_FILENO, TCSANOW, &reader.terminal);
	reader.terminal_changed = false;
	reader.part = NULL;
}

const struct service input_char_service = {
	.part = "input_char",
	.open = open_bytes,
	.close = stop_reader,
};

const struct service input_line_service = {
	.part = "input_line",
	.open = open_lines,
	.close = stop_reader,
};
