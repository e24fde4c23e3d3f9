/* Writes 3 + 4 bytes to a file with one call, and then asks for 5 + 6 from its second byte. */
#include <err.h>
#include <fcntl.h>
#include <sys/uio.h>

int main(int argc, char **argv)
{
	char data[16] = { 0 };
	struct iovec out[] = { { data, 3 }, { data, 4 } };
	struct iovec in[] = { { data, 5 }, { data, 6 } };
	int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;

	if (fd < 0 || writev(fd, out, 2) < 0 || preadv(fd, in, 2, 1) < 0)
		err(1, "vectored FILE");
	return 0;
}
