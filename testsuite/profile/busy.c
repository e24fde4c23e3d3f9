/* Work of known shapes, built without frame pointers.  Usage: busy SHAPE SECONDS */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define THREADS 16
#define LEVELS 18 /* of two choices each, so that few samples share a stack */

static double seconds;

static double clock_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* GENERATED is the loop below, in a function that keeps a frame pointer, as a JIT's do. */
#ifdef __aarch64__
#define LOOP "1: subs %0, %0, 1; b.ne 1b"
#define GENERATED                                                                                  \
	(uint32_t[])                                                                               \
	{                                                                                          \
		0xa9bf7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0             \
	}
#else
#define LOOP "1: dec %0; jnz 1b"
#define GENERATED                                                                                  \
	(uint8_t[])                                                                                \
	{                                                                                          \
		0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3                   \
	}
#endif

/* All work is this same loop, so that a turn costs the same everywhere. */
#define SPIN(turns)                                                                                \
	do {                                                                                       \
		long left = (turns);                                                               \
		__asm__ volatile(".balign 16\n" LOOP : "+r"(left) : : "cc");                       \
	} while (0)

KEPT static void most(long turns)
{
	SPIN(turns);
}

KEPT static void some(long turns)
{
	SPIN(turns);
}

static void (*generate(int has_map))(long)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = has_map ? fopen(path, "w") : NULL;

	if (map) {
		fprintf(map, "%lx 100 stale\n%lx %zx made at run time\n", (long)memory,
			(long)memory, sizeof(GENERATED));
		fclose(map);
	}
	memcpy(memory, GENERATED, sizeof(GENERATED));
	__builtin___clear_cache(memory, (char *)memory + sizeof(GENERATED));
	return (void (*)(long))memory;
}

/* By the thread's own clock, so that the shares hold even if the machine's speed varies. */
KEPT static void work_for(void (*work)(long), double time)
{
	for (double end = clock_of(CLOCK_THREAD_CPUTIME_ID) + time;
	     clock_of(CLOCK_THREAD_CPUTIME_ID) < end;)
		work(500000);
}

KEPT static void shares(int has_map)
{
	void (*generated)(long) = generate(has_map);

	for (int round = 0; round < 4; round++) {
		work_for(most, 0.15 * seconds);
		work_for(some, 0.05 * seconds);
		work_for(generated, 0.05 * seconds);
	}
}

/* NOLINTBEGIN(misc-no-recursion) */
KEPT static void descend(int levels)
{
	volatile char filler[4096];

	filler[0] = filler[sizeof(filler) - 1] = 1;
	if (levels > 1)
		descend(levels - 1);
	else
		work_for(most, seconds);
	NO_TAIL_CALL();
}

static void branch(unsigned path, int levels);

KEPT static void left(unsigned path, int levels)
{
	branch(path, levels);
	NO_TAIL_CALL();
}

KEPT static void right(unsigned path, int levels)
{
	branch(path, levels);
	NO_TAIL_CALL();
}

static inline void branch(unsigned path, int levels)
{
	if (!levels)
		most(30000);
	else
		(path & 1 ? left : right)(path >> 1, levels - 1);
}
/* NOLINTEND(misc-no-recursion) */

KEPT static void *wander(void *seed)
{
	unsigned path = *(unsigned *)seed;

	while (clock_of(CLOCK_THREAD_CPUTIME_ID) < seconds / THREADS)
		for (int i = 0; i < 200; i++)
			branch(path++, LEVELS);
	return NULL;
}

static void threads(void)
{
	static unsigned seeds[THREADS];
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++) {
		seeds[i] = (i << LEVELS) / THREADS;
		pthread_create(&all[i], NULL, wander, &seeds[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

KEPT static void long_nap(void)
{
	usleep((useconds_t)(seconds * 750000));
	NO_TAIL_CALL();
}

KEPT static void short_nap(void)
{
	usleep((useconds_t)(seconds * 250000));
	NO_TAIL_CALL();
}

/* One page fault a page, at an even pace, 20,000 in all. */
KEPT static void touch_pages(void)
{
	for (int round = 0; round < 200; round++) {
		char *pages = mmap(NULL, 100 << 12, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (int i = 0; i < 100; i++)
			pages[i << 12] = 1;
		munmap(pages, 100 << 12);
	}
}

static void use_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	work_for((void (*)(long))dlsym(library, "_ZN6plugin4spinEl"), seconds);
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	seconds = strtod(argv[2], NULL);
	if (!strcmp(argv[1], "shares") || !strcmp(argv[1], "named")) {
		shares(*argv[1] == 'n');
	} else if (!strcmp(argv[1], "deep")) {
		descend(20);
	} else if (!strcmp(argv[1], "threads")) {
		threads();
	} else if (!strcmp(argv[1], "naps")) {
		long_nap();
		short_nap();
	} else if (!strcmp(argv[1], "faults")) {
		touch_pages();
	} else if (!strcmp(argv[1], "library") && argc > 3) {
		use_library(argv[3]);
	} else {
		return 2;
	}
	return 0;
}
