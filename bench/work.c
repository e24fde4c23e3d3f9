/* work KIND [COUNT]: repeats one kind of operation and prints the nanoseconds that each took.
 * It starts when it can read a byte.
 * KIND is switches (a pipe round trip between two processes), opens, files (reads of a file),
 * allocations (malloc and free), blocks (direct reads of /dev/loop0), messages (a byte over TCP) or
 * connections (each opened, accepted and reset). */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2], file;
static char byte;

static void switches(void)
{
	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		exit(1);
}
static void opens(void)
{
	close(open("/dev/null", O_RDONLY));
}
static void files(void)
{
	if (pread(file, &byte, 1, 0) != 1)
		exit(1);
}
static void allocations(void)
{
	void *volatile p = malloc(100);
	free(p);
}

static void blocks(void)
{
	static _Alignas(4096) char block[4096];
	static int disk;

	disk = disk ?: open("/dev/loop0", O_RDONLY | O_DIRECT);
	if (pread(disk, block, sizeof(block), 0) != sizeof(block))
		exit(1);
}

static void connect_pair(int ends[2])
{
	static struct sockaddr_in at = { .sin_family = AF_INET };
	static int listener;

	if (!listener) {
		listener = socket(AF_INET, SOCK_STREAM, 0);
		if (listen(listener, 1) ||
		    getsockname(listener, (struct sockaddr *)&at, &(socklen_t){ sizeof(at) }))
			exit(1);
	}
	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(ends[0], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(ends[0], SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	if (connect(ends[0], (struct sockaddr *)&at, sizeof(at)) ||
	    (ends[1] = accept(listener, NULL, NULL)) < 0)
		exit(1);
}

static void messages(void)
{
	static int ends[2];

	if (!ends[0])
		connect_pair(ends);
	if (write(ends[0], &byte, 1) != 1 || read(ends[1], &byte, 1) != 1)
		exit(1);
}

static void connections(void)
{
	int ends[2];

	connect_pair(ends);
	close(ends[0]);
	close(ends[1]);
}

static long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*once)(void);
	} kinds[] = {
		{ "switches", switches },
		{ "opens", opens },
		{ "files", files },
		{ "blocks", blocks },
		{ "messages", messages },
		{ "connections", connections },
		{ "allocations", allocations },
	};
	void (*once)(void) = NULL;
	long count = argc > 2 ? atol(argv[2]) : 20000;
	char path[] = "/dev/shm/workXXXXXX";

	for (size_t i = 0; argc > 1 && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[1], kinds[i].name))
			once = kinds[i].once;
	if (!once || pipe(there) || pipe(back) || (file = mkstemp(path)) < 0 || unlink(path) ||
	    write(file, "x", 1) != 1)
		return 2;
	if (once == switches && !fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	if (getchar() == EOF)
		return 2;
	long start = now();

	for (long i = 0; i < count; i++)
		once();
	fprintf(stderr, "ns_each %ld\n", (now() - start) / count);
}
