/* Ends in one of the ways that programs answer a signal: victim MODE.  A child named "killer" sends
 * the signal. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void leave(int number)
{
	(void)number;
	_exit(3);
}

static void give_up(int number)
{
	(void)number;
	abort();
}

static void carry_on(int number)
{
	(void)number;
}

static void receive(int number, void (*handler)(int))
{
	pid_t self = getpid();

	signal(number, handler);
	if (!fork()) {
		prctl(PR_SET_NAME, "killer");
		kill(self, number);
		_exit(0);
	}
	wait(NULL);
}

static void *outlive(void *first)
{
	pthread_join((pthread_t)first, NULL);
	receive(SIGTERM, SIG_DFL);
	return NULL;
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";
	pthread_t thread;
	int ends[2];

	prctl(PR_SET_NAME, mode);
	if (!strcmp(mode, "again")) {
		receive(SIGTERM, raise_again);
	} else if (!strcmp(mode, "later")) {
		receive(SIGINT, carry_on);
		raise_again(SIGINT);
	} else if (!strcmp(mode, "leaves")) {
		receive(SIGUSR1, leave);
	} else if (!strcmp(mode, "winds-down")) {
		receive(SIGTERM, carry_on);
	} else if (!strcmp(mode, "survives")) {
		receive(SIGUSR1, carry_on);
		receive(SIGTERM, SIG_IGN);
	} else if (!strcmp(mode, "crashes")) {
		signal(SIGSEGV, give_up);
		*(volatile char *)words[count] = 0;
	} else if (!strcmp(mode, "pipe")) {
		signal(SIGPIPE, SIG_DFL);
		return pipe(ends) || close(ends[0]) || write(ends[1], "", 1) < 0;
	} else if (!strcmp(mode, "headless")) {
		pthread_create(&thread, NULL, outlive, (void *)pthread_self());
		pthread_exit(NULL);
	}
	return 0;
}
