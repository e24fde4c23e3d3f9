/* Has a thread asleep in each kind of call that a signal, or a bare wake-up, would cut short.  Says
 * "ready" once they all sleep, and names any call that returns before its input ends. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	EPOLL,
	SIGWAIT,
	RECEIVE,
	WRITE,
	KINDS
};

static const char *const names[KINDS] = { "epoll_wait", "sigtimedwait", "recv", "write" };
static _Atomic int sleepers[KINDS];
static char bytes[1 << 20];

static void *sleep_in(void *argument)
{
	long kind = (long)argument;
	struct timeval patience = { .tv_sec = 1000 };
	sigset_t none;
	int ends[2];

	sigemptyset(&none);
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	prctl(PR_SET_NAME, names[kind]);
	sleepers[kind] = gettid();
	if (kind == EPOLL)
		epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1);
	else if (kind == SIGWAIT)
		sigtimedwait(&none, NULL, &(struct timespec){ .tv_sec = 1000 });
	else if (kind == RECEIVE)
		recv(ends[0], bytes, 1, 0);
	else
		send(ends[0], bytes, sizeof(bytes), 0);
	printf("%s was disturbed\n", names[kind]);
	return NULL;
}

static int is_asleep(int thread)
{
	char text[200] = "";

	sprintf(text, "/proc/self/task/%d/stat", thread);
	int file = open(text, O_RDONLY);
	int sleeps = read(file, text, sizeof(text) - 1) > 0 && strstr(text, ") S ");

	close(file);
	return sleeps;
}

int main(void)
{
	pthread_t thread;

	setbuf(stdout, NULL);
	for (long kind = 0; kind < KINDS; kind++) {
		pthread_create(&thread, NULL, sleep_in, (void *)kind);
		while (!is_asleep(sleepers[kind]))
			usleep(1000);
	}
	puts("ready");
	while (getchar() != EOF)
		;
	return 0;
}
