/* Does one of each thing to a new file "first" in the current folder, which ends as "second". */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MUST(call) ((long)(call) < 0 ? err(1, "%s", #call) : (void)0)

int main(void)
{
	static char data[4096] __attribute__((aligned(4096)));
	struct flock range = { .l_type = F_WRLCK, .l_start = 10, .l_len = 20 };
	int fd = open("first", O_RDWR | O_CREAT, 0640), ends[2];
	volatile char *mapped;

	MUST(write(fd, data, 3000));
	MUST(fsync(fd));
	MUST(lseek(fd, -1000, SEEK_END));
	MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	MUST(read(fd, data, 4000));
	MUST(fcntl(fd, F_SETFL, O_NONBLOCK));
	MUST(pipe(ends));
	MUST(splice(fd, &(loff_t){ 100 }, ends[1], NULL, 200, SPLICE_F_MORE));
	MUST(mapped = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	MUST(madvise((void *)mapped, 8192, MADV_RANDOM));
	mapped[0] = mapped[1];
	MUST(munmap((void *)mapped, 8192));
	MUST(fcntl(fd, F_SETLK, &range));
	MUST(close(fd));
	MUST(mkdir("folder", 0750));
	MUST(rename("first", "second"));
	MUST(unlink("second"));
	return !access("absent", F_OK);
}
