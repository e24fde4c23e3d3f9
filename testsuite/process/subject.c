/* A program to probe.  Its first argument picks what it does; the cases know its line numbers. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

struct order {
	int id;
	const char *item;
	struct order *next;
	unsigned urgent : 1, level : 3;
	short sizes[3];
};

struct pair {
	long first, second;
};

long helper_scale(long value, int factor);

unsigned short shop_sold_semaphore __attribute__((section(".probes")));
unsigned short shop_cash__up_semaphore __attribute__((section(".probes")));
long total = 1000;
volatile long sink;
static jmp_buf escape;

KEPT long take(struct order *order, int count, const char *note)
{
	long price = (long)order->id * count;

	sink = price + note[0];
	total += price; /* line 44 */
	return price;
}

KEPT long many(int a, long b, char c, short d, unsigned e, long f, long g, int h, struct pair pair)
{
	return a + b + c + d + e + f + g + h + pair.first + pair.second;
}

KEPT long swap(struct pair pair)
{
	return pair.second - pair.first;
}

static inline __attribute__((always_inline)) void note_size(long size)
{
	sink = size;
}

KEPT long factorial(long n)
{
	long result = n < 2 ? 1 : n * factorial(n - 1);

	sink = result;
	return result;
}

KEPT long leap(long n)
{
	if (n % 2)
		longjmp(escape, 1);
	return n;
}

KEPT void tick(long n)
{
	sink = n;
}

static void *spin(void *count)
{
	for (long i = 0; i < (long)count; i++)
		tick(i);
	return NULL;
}

static void call_each(int argc)
{
	struct order second = { .id = 8, .item = "nails" };
	struct order first = { 7, "hammer", &second, 1, 5, { 10, -20, 30 } };

	sink = take(&first, argc + 1, "gift");
	sink = many(-argc, 2, 'c', -4, 5, 6, 7, -8, (struct pair){ 9, 10 });
	sink = swap((struct pair){ argc, 50 });
	note_size(argc + 75);
	sink = factorial(argc + 2);
	sink = helper_scale(21, argc);
	if (shop_sold_semaphore)
		STAP_PROBE4(shop, sold, first.item, -argc, total, 5);
	STAP_PROBE(shop, cash__up);
}

static void run_threads(long count)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, spin, (void *)count);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static int run_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	long (*scale)(long, int) =
		plugin ? (long (*)(long, int))dlsym(plugin, "plugin_scale") : NULL;

	return !scale || scale(6, 7) != 42;
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "";

	if (!strcmp(job, "each"))
		call_each(argc);
	if (!strcmp(job, "threads"))
		run_threads(strtol(argv[2], NULL, 0));
	if (!strcmp(job, "plugin"))
		return run_plugin(argv[2]);
	for (volatile long n = 0; !strcmp(job, "leap") && n < 6; n++)
		if (!setjmp(escape))
			sink = leap(n);
	if (!strcmp(job, "fork")) {
		if (!fork())
			tick(1);
		else if (wait(NULL) > 0)
			tick(2);
	}
	while (!strcmp(job, "serve")) {
		tick(getpid());
		usleep(20000);
	}
	return 0;
}
