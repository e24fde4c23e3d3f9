/* Provokes memory events at a known address: paging MODE [COUNT].  It tells the script what
 * /proc says with lseek(-1, VALUE, TAG). */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BASE ((char *)0x70000000)
#define PAGE 4096L
#define HUGE_PAGE (2L << 20)
#define SWAPPED 32
#define NOINLINE __attribute__((noinline, noclone))

static void report(int tag, long value)
{
	syscall(SYS_lseek, -1, value, tag);
}

static void must(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(1);
	}
}

static void map(long size, int flags)
{
	flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	must(mmap(BASE, size, PROT_READ | PROT_WRITE, flags, -1, 0) == BASE, "mmap");
}

/* The frame of a resident page; or the offset of a swapped one, above five bits of area. */
static long place_of(long page)
{
	int file = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	must(pread(file, &entry, 8, ((long)BASE / PAGE + page) * 8) == 8, "pagemap");
	close(file);
	return (long)(entry & ((1ULL << 55) - 1));
}

static NOINLINE void poke(long page)
{
	((volatile char *)BASE)[page * PAGE + 5] = 1;
}

static void peek(long page)
{
	(void)((volatile char *)BASE)[page * PAGE];
}

/* A new page waits in a batch of its CPU, which holds a reference.  From another CPU it looks
 * shared, so a write after fork() copies it, and munmap() does not free it. */
static void stay_on_this_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	must(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

static void faults(void)
{
	stay_on_this_cpu();
	map(3 * PAGE, 0);
	report(0, (long)poke);
	poke(0);
	report(1, place_of(0));
	peek(1);
	poke(1);
	if (!fork()) {
		poke(0);
		_exit(0);
	}
	wait(NULL);
	poke(0);
	munmap(BASE, 3 * PAGE);
	/* A freed page may wait in a batch, which this empties. */
	posix_fadvise(open("/proc/self/exe", O_RDONLY), 0, PAGE, POSIX_FADV_DONTNEED);
	report(2, ((long)sbrk(0) + PAGE - 1) / PAGE * PAGE);
	sbrk(5 * PAGE);
}

static void huge(void)
{
	map(HUGE_PAGE, MAP_HUGETLB);
	poke(0);
	report(0, place_of(0));
	munmap(BASE, HUGE_PAGE);
}

static int any_resident(void)
{
	unsigned char resident[SWAPPED];

	must(mincore(BASE, SWAPPED * PAGE, resident) == 0, "mincore");
	return memchr(resident, 1, SWAPPED) != NULL;
}

/* To be run in the cgroup "paging". */
static void swap(void)
{
	int reclaim = open("/sys/fs/cgroup/paging/memory.reclaim", O_WRONLY);
	int limit = open("/sys/fs/cgroup/paging/memory.high", O_WRONLY);

	map(SWAPPED * PAGE, 0);
	for (int page = 0; page < SWAPPED; page++)
		poke(page);
	report(0, place_of(7));
	for (int tries = 0; any_resident(); tries++) {
		must(tries < 200, "the pages stay resident");
		madvise(BASE, SWAPPED * PAGE, MADV_PAGEOUT);
		usleep(20000);
		if (reclaim < 0) /* in an older kernel */
			must(write(limit, "0", 1) == 1 && write(limit, "max", 3) == 3,
			     "memory.high");
		else if (write(reclaim, "1M", 2) < 0)
			continue; /* there was less to take */
	}
	report(1, place_of(7) >> 5);
	for (int page = SWAPPED - 1; page >= 0; page--)
		peek(page);
	report(2, place_of(7));
}

static void sizes(void)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	char line[128], *at = line;

	map(2000 * PAGE, MAP_POPULATE);
	must(statm && fgets(line, sizeof(line), statm), "statm");
	for (int field = 0; field < 6; field++)
		report(field, strtol(at, &at, 10));
	fclose(statm);
}

/* From the page tables, where statm has the kernel's batched counts. */
static long resident_pages(void)
{
	static char text[4096];
	int file = open("/proc/self/smaps_rollup", O_RDONLY);

	must(read(file, text, sizeof(text) - 1) > 0 && strstr(text, "Rss:"), "smaps_rollup");
	close(file);
	return strtol(strstr(text, "Rss:") + 4, NULL, 10) * 1024 / PAGE;
}

static pthread_barrier_t turns;

static void *touch_by_turns(void *unused)
{
	for (int page = 0;; page++) {
		poke(page);
		pthread_barrier_wait(&turns);
		pthread_barrier_wait(&turns);
	}
	return unused;
}

/* Another thread adds a page at a time, which is less than any batch. */
static void resident(void)
{
	pthread_t thread;

	map(100 * PAGE, 0);
	pthread_barrier_init(&turns, NULL, 2);
	must(!pthread_create(&thread, NULL, touch_by_turns, NULL), "pthread_create");
	for (int round = 0; round < 80; round++) {
		pthread_barrier_wait(&turns);
		report(round, resident_pages());
		pthread_barrier_wait(&turns);
	}
}

static void *volatile kept;

static NOINLINE void leak_small(void)
{
	kept = malloc(24);
}

static NOINLINE void leak_resized(void)
{
	kept = calloc(10, 10);
	kept = realloc(kept, 5000);
	must(!realloc(kept, PTRDIFF_MAX), "a realloc that cannot succeed");
}

static NOINLINE void leak_nothing(void)
{
	kept = malloc(100000);
	free(kept);
}

static void leak(long count)
{
	for (long i = 0; i < count; i++)
		leak_small();
	leak_resized();
	leak_nothing();
}

static inline __attribute__((always_inline)) char *pages(void *at, long count)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0);

	return kept = mmap(at, count * PAGE, PROT_READ, flags, -1, 0);
}

static NOINLINE void leak_large(void)
{
	kept = malloc(3000000);
}

static NOINLINE void leak_moved(void)
{
	kept = mremap(pages(NULL, 2), 2 * PAGE, 100 * PAGE, MREMAP_MAYMOVE);
}

static NOINLINE void leak_holed(void)
{
	must(!munmap(pages(NULL, 200) + 10 * PAGE, 140 * PAGE - 1), "munmap");
}

/* One call takes all but three, and the gaps between them. */
static NOINLINE void leak_pages(void)
{
	for (volatile long i = 0; i < 3000; i++)
		pages(BASE + 2 * i * PAGE, 1);
	must(!munmap(BASE + PAGE, 5995 * PAGE), "munmap");
}

static void mappings(void)
{
	leak_large();
	leak_moved();
	leak_holed();
	leak_pages();
	munmap(pages(NULL, 500), 500 * PAGE);
	pages(NULL, 1L << 40);
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";

	if (!strcmp(mode, "faults"))
		faults();
	else if (!strcmp(mode, "huge"))
		huge();
	else if (!strcmp(mode, "swap"))
		swap();
	else if (!strcmp(mode, "sizes"))
		sizes();
	else if (!strcmp(mode, "mappings"))
		mappings();
	else if (!strcmp(mode, "resident"))
		resident();
	else if (!strcmp(mode, "hog"))
		map(256L << 20, MAP_POPULATE);
	else if (!strcmp(mode, "leak") && count > 2)
		leak(strtol(words[2], NULL, 10));
	else
		return 2;
	return 0;
}
