/* Code that gcc -O3 copies or rewrites.  The cases count lines from each function's first. */
#include <stdio.h>

#define KEEP(x)                                                                                    \
	do {                                                                                       \
		sink = x;                                                                          \
		if (__builtin_expect(x == 3, 0))                                                   \
			fflush(stdout);                                                            \
	} while (0)

volatile int sink;

__attribute__((noinline)) void unswitched(int n, int flag)
{
	for (int i = 0; i < n; i++) {
		if (flag)
			sink = 1;
		sink += i;
		KEEP(i);
	}
}

__attribute__((noinline)) void unrolled(int x)
{
	for (int i = 0; i < 4; i++)
		sink = x + i;
}

__attribute__((noinline)) int threaded(int x)
{
	int big = 0;

	if (x > 5)
		big = 1;
	sink = x;
	if (big)
		goto out;
	fflush(stdout);
out:
	return big;
}

static __attribute__((noinline)) int ignored(const int *p)
{
	sink = *p;
	return *p * 7;
}

static __attribute__((noinline)) int heeded(const int *p)
{
	int value = *p;

	sink = value + 1;
	return value * 7;
}

int main(int argc, char **argv)
{
	int one = argc, two = argc + 1;

	unswitched(4 + argc, argc);
	unswitched(4 + argc, !argc);
	unrolled(argc);
	threaded(argc);
	threaded(argc + 9);
	ignored(&one);
	ignored(&two);
	sink = heeded(&one);
	sink = heeded(&two);
	return 0;
}
