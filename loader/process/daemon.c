#include "loader/process/daemon.h"

#include "common/files/files.h"
#include "common/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

static int to_parent = -1;
static volatile pid_t child;

static void pass_on(int number)
{
	kill(child, number);
}

static _Noreturn void wait_for_start(int from_child)
{
	static const int passed[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	ssize_t count;
	char byte;

	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		signal(passed[i], pass_on);
	while ((count = read(from_child, &byte, 1)) < 0 && errno == EINTR)
		;
	if (count != 1)
		exit(command_wait(child));
	printf("%d\n", child);
	exit(0);
}

void daemon_start(void)
{
	int ends[2];

	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC) != 0 || (child = fork()) < 0)
		die("cannot go into the background: %m");
	close(ends[child ? 1 : 0]);
	if (child)
		wait_for_start(ends[0]);
	to_parent = ends[1];
	setsid();
}

static ssize_t write_to_log(void *unused, const char *text, size_t length)
{
	(void)unused;
	for (const char *end = text + length; text < end;) {
		const char *line_end = memchr(text, '\n', end - text) ?: end;

		syslog(LOG_DAEMON | LOG_WARNING, "%.*s", (int)(line_end - text), text);
		text = line_end + 1;
	}
	return (ssize_t)length;
}

void daemon_ready(void)
{
	FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_to_log });
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	openlog(program_invocation_short_name, LOG_PID, LOG_DAEMON);
	if (log && setvbuf(log, NULL, _IOLBF, 0) == 0)
		stderr = log;
	for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	write_fully(to_parent, "", 1);
	close(to_parent);
}
