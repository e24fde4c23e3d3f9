/* Makes known events for the tools' tests: incident KIND [FILE]. */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char data[8192];

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* Does one request on a new ring, and gives its result. */
static int through_ring(struct io_uring_sqe request)
{
	struct io_uring_params ring = { 0 };
	int fd = (int)must(syscall(SYS_io_uring_setup, 1, &ring), "io_uring_setup");
	char *queues = mmap(NULL, ring.sq_off.array + sizeof(uint32_t), PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry =
		mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);

	*entry = request;
	*(uint32_t *)(queues + ring.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0),
	     "io_uring_enter");
	return ((struct io_uring_cqe *)(queues + ring.cq_off.cqes))->res;
}

/* Writes 8 KB, syncs, and reads 3 KB. */
static void ring(const char *path)
{
	struct statx status;
	int fd = through_ring((struct io_uring_sqe){ .opcode = IORING_OP_OPENAT,
						     .fd = AT_FDCWD,
						     .addr = (uintptr_t)path,
						     .open_flags = O_RDWR | O_CREAT,
						     .len = 0600 });

	through_ring((struct io_uring_sqe){
		.opcode = IORING_OP_WRITE, .fd = fd, .addr = (uintptr_t)data, .len = 8192 });
	through_ring((struct io_uring_sqe){ .opcode = IORING_OP_FSYNC, .fd = fd });
	through_ring((struct io_uring_sqe){
		.opcode = IORING_OP_READ, .fd = fd, .addr = (uintptr_t)data, .len = 3072 });
	through_ring((struct io_uring_sqe){ .opcode = IORING_OP_STATX,
					    .fd = AT_FDCWD,
					    .addr = (uintptr_t)path,
					    .off = (uintptr_t)&status });
}

static void *take_turns(void *unused)
{
	for (int i = 0; i < 10; i++) {
		pthread_mutex_lock(&mutex);
		usleep(50000);
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void *hold(void *unused)
{
	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&mutex);
	pause();
	return unused;
}

static KEPT void *want(void *unused)
{
	pthread_setname_np(pthread_self(), "waiter");
	while (!pthread_mutex_trylock(&mutex) && !pthread_mutex_unlock(&mutex))
		usleep(1000);
	pthread_mutex_lock(&mutex);
	return unused;
}

/* They all need their folder's lock. */
static void *make_folders(void *unused)
{
	char name[32];

	snprintf(name, sizeof(name), "/tmp/busy-%d", gettid());
	for (int i = 0; i < 1000; i++)
		if (mkdir(name, 0700) || rmdir(name))
			err(1, "%s", name);
	return unused;
}

static void in_threads(void *(*first)(void *), void *(*others)(void *), int count)
{
	pthread_t threads[3];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, i ? others : first, NULL);
	while (count--)
		pthread_join(threads[count], NULL);
}

/* Sends 1,000 bytes one way and 300 the other, and closes in the usual way. */
static void talk(void)
{
	struct sockaddr_in at = { AF_INET, htons(7100), { htonl(INADDR_LOOPBACK) }, { 0 } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	must(bind(listener, (struct sockaddr *)&at, sizeof(at)), "bind");
	must(listen(listener, 7), "listen");
	must(connect(client, (struct sockaddr *)&at, sizeof(at)), "connect");
	int server = (int)must(accept(listener, NULL, NULL), "accept");

	must(write(client, data, 1000), "write");
	must(recv(server, data, 1000, MSG_WAITALL), "recv");
	must(write(server, data, 300), "write");
	must(recv(client, data, 300, MSG_WAITALL), "recv");
	usleep(200000);
	shutdown(client, SHUT_WR);
	must(read(server, data, 1), "read");
	close(server);
	must(read(client, data, 1), "read");
}

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";
	struct addrinfo *found;

	if (!strcmp(kind, "ring"))
		ring(argv[2]);
	else if (!strcmp(kind, "turns"))
		in_threads(take_turns, take_turns, 3);
	else if (!strcmp(kind, "deadlock"))
		in_threads(hold, want, 2);
	else if (!strcmp(kind, "folders"))
		in_threads(make_folders, make_folders, 3);
	else if (!strcmp(kind, "talk"))
		talk();
	else if (!strcmp(kind, "lookup"))
		return getaddrinfo("127.0.0.9", NULL, NULL, &found);
	else if (!strcmp(kind, "users"))
		return setuid(1234) || !setuid(0);
	else
		errx(2, "unknown kind '%s'", kind);
	return 0;
}
