/* System calls with known arguments, and memory with known contents. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <uchar.h>
#include <unistd.h>

#define PAGE 4096L

/* A probe finds it as the buffer of a pwrite() of 5 bytes. */
static struct {
	char text[16];
	int64_t number;
	char *at_edge, *over_edge;
	char16_t utf16[8];
	char32_t utf32[4];
} shown = { "hello \"you\"\n", -2, NULL, NULL, u"é€😀", U"é😀" };

int main(void)
{
	char *pages =
		mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int file = memfd_create("known", 0);
	int unread = memfd_create("unread", 0);

	/* The name is in the page cache, and not yet in this process's page tables. */
	if (writev(unread, &(struct iovec){ "/no/such/file", 14 }, 1) < 0 ||
	    access(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, unread, 0), F_OK) == 0)
		return 1;
	munmap(pages + PAGE, PAGE);
	munmap(pages + 3 * PAGE, PAGE);
	shown.at_edge = memcpy(pages + PAGE - 5, "edge", 5);
	shown.over_edge = memset(pages + 3 * PAGE - 4, 'x', 4);
	if (fchmod(file, 0640) != 0 || pwrite(file, &shown, 5, 1234) != 5 ||
	    mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, file, 7 * PAGE) == MAP_FAILED ||
	    kill(getpid(), SIGURG) != 0 || setuid(4321) != 0)
		return 1;
	if (shown.number != -2)
		printf("%s %lld\n", shown.text, (long long)shown.number);
	return 0;
}
