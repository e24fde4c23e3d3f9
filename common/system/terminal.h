/* Whether a descriptor leads to a terminal, perhaps by way of a guest's or a host's pipe.
 *
 * stap names its own terminals in the environment of the command that it has run elsewhere.  What
 * starts that command turns them into the identities of its pipes, so that the command can still
 * send output to a file.  All is inline, since the guest's first process links no library. */
#ifndef COMMON_SYSTEM_TERMINAL_H
#define COMMON_SYSTEM_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TERMINAL_STREAMS "SPILE_TERMINAL_STREAMS"
#define TERMINAL_PIPES "SPILE_TERMINAL_PIPES"
#define TERMINAL_ID_SIZE 48

static inline bool terminal_identify(char id[TERMINAL_ID_SIZE], int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
	       snprintf(id, TERMINAL_ID_SIZE, "[%llu:%llu]", (unsigned long long)status.st_dev,
			(unsigned long long)status.st_ino) > 0;
}

static inline bool terminal_is_behind(int fd)
{
	const char *pipes = getenv(TERMINAL_PIPES);
	char id[TERMINAL_ID_SIZE];

	return isatty(fd) || (pipes && terminal_identify(id, fd) && strstr(pipes, id));
}

/* NAME=VALUE, for the command's environment. */
static inline const char *terminal_setting(void)
{
	static const char *const settings[] = { TERMINAL_STREAMS "=", TERMINAL_STREAMS "=1",
						TERMINAL_STREAMS "=2", TERMINAL_STREAMS "=12" };

	return settings[terminal_is_behind(STDOUT_FILENO) + 2 * terminal_is_behind(STDERR_FILENO)];
}

/* For the process that is about to become the command, with its streams and environment. */
static inline void terminal_claim_pipes(void)
{
	const char *streams = getenv(TERMINAL_STREAMS);
	char pipes[2 * TERMINAL_ID_SIZE] = "";

	for (int fd = STDOUT_FILENO; streams && fd <= STDERR_FILENO; fd++)
		if (strchr(streams, '0' + fd))
			terminal_identify(pipes + strlen(pipes), fd);
	unsetenv(TERMINAL_STREAMS);
	if (*pipes)
		setenv(TERMINAL_PIPES, pipes, 1);
	else
		unsetenv(TERMINAL_PIPES);
}

#endif
