/* Functions that are entered and left in unusual ways.  Its argument chooses which. */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

int library_scale(long value, int factor);

static jmp_buf escape;
static volatile int sink;

PROBED int probed_end(int n)
{
	if (n < 0)
		longjmp(escape, 1);
	return n * 2;
}

PROBED int probed_direct(int n)
{
	return probed_end(n + 1);
}

PROBED int probed_library(int n)
{
	return library_scale(n, 3);
}

PROBED int probed_pointer(int (*next)(int), int n)
{
	return next(n + 1);
}

PROBED int probed_odd(int n);

PROBED int probed_even(int n)
{
	return n ? probed_odd(n - 1) : 1;
}

PROBED int probed_odd(int n)
{
	return n ? probed_even(n - 1) : 0;
}

static int (*volatile again)(int);

PROBED int probed_again(int n)
{
	return n ? again(n - 1) : 77;
}

static void tails(void)
{
	again = probed_again;
	sink = probed_direct(1);
	sink = probed_end(5);
	sink = probed_library(7);
	sink = probed_pointer(probed_direct, 10);
	sink = probed_pointer(abs, -9);
	sink = probed_even(3);
	sink = probed_again(2);
}

/* One call instruction enters each function in the same frame.  Every other one never returns. */
static void leaps(void)
{
	static int (*const functions[])(int) = { probed_direct, probed_end, probed_direct,
						 probed_direct };
	static const int arguments[] = { -5, 4, -5, 6 };
	static volatile int i;

	for (i = 0; i < 4; i++)
		if (!setjmp(escape))
			sink = functions[i](arguments[i]);
}

/* The longjmp() comes back to where the call would have, since nothing follows that. */
static void joins(void)
{
	static volatile int i;

	for (i = 0; i < 4; i++)
		if (!setjmp(escape))
			probed_pointer(probed_end, i % 2 ? i : -5);
}

PROBED __attribute__((cold)) void rarely(void)
{
	sink++;
}

PROBED int probed_switch(int n)
{
	switch (n) {
	case 0:
		return sink + 10;
	case 1:
		sink = 0;
		return 11;
	case 2:
		rarely();
		sink = 0;
		return 12;
	case 3:
		return 13 + sink * 5;
	case 4:
		return probed_end(7);
	case 5:
		return 15 ^ sink;
	default:
		return -1;
	}
}

static void switches(void)
{
	for (int n = 0; n < 7; n++)
		probed_switch(n);
}

static ucontext_t home, coroutines[2];

PROBED int probed_yield(int which)
{
	swapcontext(&coroutines[which], &home);
	return which + 100;
}

static void coroutine(int which)
{
	sink = probed_yield(which);
	setcontext(&home);
}

static void *resume(void *context)
{
	swapcontext(&home, context);
	return NULL;
}

/* Both calls start on this thread, and end in the same order, each on a thread of its own. */
static void migrate(void)
{
	static char stacks[2][65536];
	pthread_t thread;

	for (volatile int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack =
			(stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
		resume(&coroutines[i]);
	}
	for (int i = 0; i < 2; i++) {
		pthread_create(&thread, NULL, resume, &coroutines[i]);
		pthread_join(thread, NULL);
	}
}

PROBED int probed_fork(int n)
{
	pid_t child = fork();

	if (child)
		waitpid(child, NULL, 0);
	return n + !!child;
}

static void forks(void)
{
	sink = probed_fork(40);
}

static void forks_when_told(void)
{
	char byte;

	if (read(0, &byte, 1) == 1)
		forks();
}

PROBED int quit_if(int is_time)
{
	if (is_time)
		_exit(0);
	return 0;
}

static void quits(void)
{
	sink = quit_if(!sink);
}

static char from[4321] = "a marked string", to[4321];

static void copies(void)
{
	for (int i = 0; i < 25; i++) {
		memcpy(to, from, sizeof(to));
		sink = (int)strlen(to);
		sink = (int)strspn(from, "a set that is too long for vectors");
		memset(to, 1, 1234);
	}
}

#ifdef __LP64__
void probed_locked(long *count, long step);
long probed_exchange(long *count, long step);
int probed_vector(int n);
void probed_drain(int *left);
int probed_spin(int rounds);
int probed_fill(char *to, int byte, long unused, long count);
int probed_falls(int n);

static void entries(void)
{
	static char filled[64];
	long count = 0;

	for (int i = 0; i < 7; i++) {
		int left = 50;

		probed_locked(&count, 3);
		probed_drain(&left);
		if (probed_exchange(&count, 1) != 4 * i + 3 || probed_vector(i) != i || left ||
		    probed_spin(20) || probed_fill(filled, 0, 0, sizeof(filled)) ||
		    probed_falls(i) != i + 3)
			abort();
	}
}

/* As a JIT's would, it makes a frame and calls its third argument. */
static void generated(void)
{
#ifdef __aarch64__
	static const unsigned text[] = { 0xa9bf7bfd, 0xd63f0040, 0xa8c17bfd, 0xd65f03c0 };
#else
	static const char text[] = "\x48\x83\xec\x08\xff\xd2\x48\x83\xc4\x08\xc3";
#endif
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int (*call)(void *, int, void *) = memcpy(code, text, sizeof(text));

	__builtin___clear_cache(code, (char *)code + sizeof(text));
	sink = call((void *)1, 0, probed_direct);
	sink = call(abs, 1, probed_pointer);
}
#endif

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "tails", tails },	  { "joins", joins },	      { "leaps", leaps },
		{ "switches", switches }, { "migrate", migrate },     { "forks", forks },
		{ "copies", copies },	  { "quits", quits },	      { "told", forks_when_told },
#ifdef __LP64__
		{ "entries", entries },	  { "generated", generated },
#endif
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	return 0;
}
