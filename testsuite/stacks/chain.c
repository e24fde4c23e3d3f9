/* Calls getppid() at the end of a known chain of calls.  The argument chooses the chain. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))

/* Adding to it after a call keeps the call from becoming a jump. */
static volatile int sum;
int a_variable = 1;

KEEP int five(void)
{
	return sum += getppid();
}

KEEP int four(void)
{
	return sum += five();
}

KEEP int three(void)
{
	return sum += four();
}

KEEP int two(void)
{
	return sum += three();
}

KEEP int one(void)
{
	return sum += two();
}

KEEP int recurse(int depth)
{
	volatile char room[4096];

	room[depth] = 1;
	return (depth ? recurse(depth - 1) : five()) + room[depth];
}

/* Its frame is found through a pointer that is saved in the frame. */
KEEP int realigned(int size)
{
	volatile char aligned[64] __attribute__((aligned(64))), varying[size];

	aligned[0] = varying[0] = 1;
	return five() + aligned[0] + varying[0];
}

KEEP void handler(int signal)
{
	sum += five() + signal;
}

KEEP int signalled(void)
{
	static char other[1 << 16];
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	sigaltstack(&(stack_t){ .ss_sp = other, .ss_size = sizeof(other) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	return sum += raise(SIGUSR1);
}

/* Generated code that calls its argument: with a frame pointer, with rubbish in its place, with its
 * caller's, or with a stack pointer that cannot be followed. */
KEEP int generated(const char *mode)
{
#ifdef __aarch64__
	static const unsigned kinds[][6] = {
		['j' - 'b'] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 },
		['b' - 'b'] = { 0xa9bf7bfd, 0xd280003d, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 },
		['f' - 'b'] = { 0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0 },
		['l' - 'b'] = { 0xa9bf7bf3, 0x910003f3, 0xd63f0000, 0x9100027f, 0xa8c17bf3,
				0xd65f03c0 },
	};
#else
	static const char kinds[][20] = {
		['j' - 'b'] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3",
		['b' - 'b'] = "\x55\x31\xed\xff\xc5\xff\xd7\x5d\xc3",
		['f' - 'b'] = "\x50\xff\xd7\x59\xc3",
		['l' - 'b'] = "\x53\x48\x89\xe3\xff\xd7\x48\x89\xdc\x5b\xc3",
	};
#endif
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, kinds[*mode - 'b'], sizeof(*kinds));
	__builtin___clear_cache(code, (char *)code + sizeof(*kinds));
	return sum += ((int (*)(int (*)(void)))code)(five);
}

KEEP void *threaded(void *unused)
{
	sum += five();
	return unused;
}

/* Slowly, so that the loader has time for a file that it did not expect. */
KEEP int plugged(const char *path, int times)
{
	int (*call)(int (*)(void)) = dlsym(dlopen(path, RTLD_NOW), "in_plugin");

	while (times--) {
		sum += call(five);
		usleep(times ? 100000 : 0);
	}
	return sum;
}

KEEP int spin(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 1000);
	return sum;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(mode, "deep"))
		recurse(24);
	else if (!strcmp(mode, "realigned"))
		realigned(argc);
	else if (!strcmp(mode, "signal"))
		signalled();
	else if (strstr(mode, "jit"))
		generated(mode);
	else if (!strcmp(mode, "plugin"))
		plugged(argv[2], atoi(argv[3]));
	else if (!strcmp(mode, "spin"))
		spin();
	else if (!strcmp(mode, "thread"))
		return pthread_create(&thread, NULL, threaded, NULL) || pthread_join(thread, NULL);
	else if (!strcmp(mode, "fork") && fork())
		wait(NULL);
	else
		do
			one();
		while (!strcmp(mode, "forever") && !usleep(50000));
	return 0;
}
