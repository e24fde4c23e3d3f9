/* Provokes kernel events for the cases in probes/.  Usage: provoke WHAT [NUMBER]. */
#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Cases tell our calls from those of the C library by this size. */
#define MARK 77

#ifdef SYS_fork
#define FORK syscall(SYS_fork)
#else
#define FORK fork()
#endif

static int pipe_ends[2];

static int reads(long count)
{
	int fd = open("/dev/zero", O_RDONLY);
	char bytes[MARK];

	for (long i = 0; i < count; i++)
		if (read(fd, bytes, MARK) != MARK)
			return 1;
	return 0;
}

static void *sleep_in_read(void *unused)
{
	char bytes[MARK];

	(void)unused;
	return read(pipe_ends[0], bytes, MARK) == 0 ? NULL : pipe_ends;
}

static int threads_in_read(void)
{
	int count = 0;

	for (int tid = getpid() + 1; tid < getpid() + 1500; tid++) {
		char path[64], call[8] = "";
		int fd;

		snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
		fd = open(path, O_RDONLY);
		if (fd < 0)
			continue;
		count += read(fd, call, sizeof(call) - 1) > 0 && isdigit(*call) &&
			 strtol(call, NULL, 10) == SYS_read;
		close(fd);
	}
	return count;
}

/* All of the threads are asleep in read() at once, before any returns. */
static int sleepers(long count)
{
	pthread_t threads[1000];
	pthread_attr_t small;

	if (count > 1000 || pipe(pipe_ends) || pthread_attr_init(&small) ||
	    pthread_attr_setstacksize(&small, 131072))
		return 1;
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, sleep_in_read, NULL))
			return 1;
	while (threads_in_read() < count)
		usleep(20000);
	close(pipe_ends[1]);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

#ifdef __x86_64__
static long call32(long number, long a, long b, long c, long d, long e)
{
	long result;

	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(number), "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
			 : "memory", "r8", "r9", "r10", "r11");
	return result;
}

/* Calls through the 32-bit entry, each on the bad descriptor MARK. */
static int compat(long unused)
{
	uint32_t *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	(void)unused;
	if (low == MAP_FAILED)
		return 1;
	low[0] = MARK;
	low[1] = 5;
	call32(3, MARK, 1, 2, 0, 0);	    /* read; natively, 3 is close */
	call32(180, MARK, 1, 2, 3, 1);	    /* pread64, with its offset in halves */
	call32(102, 4, (long)low, 0, 0, 0); /* socketcall(listen) */
	call32(117, 14, MARK, 2, 0, 9);	    /* ipc(msgctl) */
	return 0;
}
#else
#define call32(number, ...) syscall(number, __VA_ARGS__)
#define compat NULL
#endif

static int bad_numbers(long unused)
{
	(void)unused;
	syscall(-1, MARK);
	syscall(500, MARK);
	syscall(100000, MARK);
	call32(100000, MARK, 0, 0, 0, 0);
	return 0;
}

static void ignore(int number)
{
	(void)number;
}

static int signals(long count)
{
	signal(SIGUSR1, ignore);
	for (long i = 0; i < count; i++)
		raise(SIGUSR1);
	return 0;
}

static int forks(long count)
{
	for (long i = 0; i < count; i++) {
		if (FORK == 0)
			_exit(0);
		wait(NULL);
	}
	return 0;
}

static int spin(long milliseconds)
{
	clock_t start = clock();

	while (clock() - start < milliseconds * (CLOCKS_PER_SEC / 1000))
		for (volatile int i = 0; i < 100000; i++)
			;
	return 0;
}

/* Sends datagrams of MARK bytes to itself over the loopback, and prints how many came. */
static int datagrams(long count)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(self);
	int fd = socket(AF_INET, SOCK_DGRAM, 0), received = 0;
	char bytes[MARK] = { 0 };

	if (bind(fd, (struct sockaddr *)&self, length) ||
	    getsockname(fd, (struct sockaddr *)&self, &length))
		return 1;
	for (long i = 0; i < count; i++)
		sendto(fd, bytes, MARK, 0, (struct sockaddr *)&self, length);
	usleep(100000);
	while (recv(fd, bytes, MARK, MSG_DONTWAIT) == MARK)
		received++;
	printf("received %d\n", received);
	return 0;
}

static int switches(long count)
{
	int back[2];
	char byte = 0;

	if (pipe(pipe_ends) || pipe(back))
		return 1;
	if (fork() == 0) {
		close(pipe_ends[1]);
		while (read(pipe_ends[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	for (long i = 0; i < count; i++)
		if (write(pipe_ends[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return 1;
	close(pipe_ends[1]);
	return wait(NULL) < 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(long number);
	} events[] = {
		{ "reads", reads },	  { "sleepers", sleepers },
		{ "compat", compat },	  { "bad-numbers", bad_numbers },
		{ "signals", signals },	  { "forks", forks },
		{ "spin", spin },	  { "datagrams", datagrams },
		{ "switches", switches },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(events) / sizeof(events[0]); i++)
		if (!strcmp(argv[1], events[i].name))
			return events[i].run(argc > 2 ? strtol(argv[2], NULL, 0) : 1);
	fputs("usage: provoke WHAT [NUMBER]\n", stderr);
	return 2;
}
