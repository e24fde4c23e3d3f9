/* absent-pages FILE: calls access() with names in pages that it has not touched.  The file must be
 * on a disk.  The names are "cached", "beside a copy", "" and "on disk". */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096L

static char *map(int fd, long size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0),
		    fd, 0);
}

static int put_name(int fd, const char *name)
{
	char page[PAGE] = "";

	memcpy(page, name, strlen(name) + 1);
	return pwrite(fd, page, PAGE, 0) == PAGE && fsync(fd) == 0;
}

static int ask(const char *name)
{
	return access(name, X_OK | W_OK | R_OK) != 0;
}

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDWR | O_CREAT | O_TRUNC, 0600);

	if (ftruncate(fd, 2 * PAGE) != 0 || !put_name(fd, "cached") || !ask(map(fd, PAGE)))
		return 1;
	char *pages = map(fd, 2 * PAGE);

	pages[PAGE] = 1;
	if (!put_name(fd, "beside a copy") || !ask(pages) || !ask(map(-1, PAGE)))
		return 1;
	close(fd);
	unlink(argv[argc - 1]);
	fd = open(argv[argc - 1], O_RDWR | O_CREAT | O_EXCL, 0600);
	return !put_name(fd, "on disk") || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) ||
	       !ask(map(fd, PAGE));
}
