/* Takes 1,000 page faults inside touch(), three times. */
#include <stddef.h>
#include <sys/mman.h>

#define PAGES 1000
#define PAGE ((size_t)4096)

__attribute__((noinline)) void touch(volatile char *pages)
{
	for (int i = 0; i < PAGES; i++)
		pages[i * PAGE] = 1;
}

int main(void)
{
	for (int round = 0; round < 3; round++) {
		char *pages = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise(pages, PAGES * PAGE, MADV_NOHUGEPAGE);
		touch(pages);
	}
	return 0;
}
