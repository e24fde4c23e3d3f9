/* ticker COUNT [LEVELS]: calls tick() COUNT times, giving up the CPU now and then.  With LEVELS, it
 * first forks two children that do the same with one level less.  With a COUNT of 0, it writes the
 * first byte of tick() for each line that it reads. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define IS_BREAKPOINT(code) (*(const volatile unsigned *)(code) >> 21 == 0xd42 >> 1)
#else
#define IS_BREAKPOINT(code) (*(const volatile unsigned char *)(code) == 0xcc)
#endif

static volatile long sink;

__attribute__((noipa)) long tick(long n);

long tick(long n)
{
	return sink = n;
}

int main(int argc, char **argv)
{
	long count = strtol(argv[1], NULL, 10), levels = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	for (int byte; !count && (byte = getchar()) != EOF; fflush(stdout))
		if (byte == '\n')
			puts(IS_BREAKPOINT(tick) ? "probed" : "untouched");
	for (int children = 0; levels && children < 2;) {
		children++;
		if (!fork()) {
			levels--;
			children = 0;
		}
	}
	for (long i = 0; i < count; i++)
		if (tick(i) % 16 == 0)
			sched_yield();
	while (wait(NULL) > 0)
		;
	return 0;
}
