/* churn [ROUNDS]: a load on much of the kernel, from two processes, that checks its own results.
 *
 * With no ROUNDS it goes on until SIGTERM, and rests between rounds to leave the case some time.
 * Each process calls getsid(MARK) and churn_round() once a round, so that a case can know how many
 * hits there were. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK 7777777
#define PAGE 4096

#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "churn: %s failed: %m\n", #condition);                     \
			exit(1);                                                                   \
		}                                                                                  \
	} while (0)

static volatile sig_atomic_t signalled;
static volatile sig_atomic_t *ending; /* shared by both processes */
static char sent[PAGE] __attribute__((aligned(PAGE))),
	received[PAGE] __attribute__((aligned(PAGE)));

static void on_signal(int number)
{
	if (number == SIGTERM)
		*ending = 1;
	else
		signalled++;
}

static void run_program(void)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		execl("/proc/self/exe", "churn", "child", NULL);
		_exit(1);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 42);
}

static void *send_page(void *fd)
{
	CHECK(write(*(int *)fd, sent, PAGE) == PAGE);
	return NULL;
}

static void use_thread_and_pipe(void)
{
	pthread_t thread;
	int ends[2];

	CHECK(!pipe(ends) && !pthread_create(&thread, NULL, send_page, &ends[1]));
	while (poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, -1) < 0)
		CHECK(errno == EINTR);
	CHECK(read(ends[0], received, PAGE) == PAGE && !memcmp(sent, received, PAGE));
	CHECK(!pthread_join(thread, NULL) && !close(ends[0]) && !close(ends[1]));
}

static void use_file_and_memory(void)
{
	int fd = memfd_create("churn", 0);

	CHECK(fd >= 0 && write(fd, sent, PAGE) == PAGE);
	char *mapped = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	CHECK(mapped != MAP_FAILED && !memcmp(mapped, sent, PAGE));
	mapped[0]++;
	CHECK(!munmap(mapped, PAGE) && !close(fd));
}

static void use_disk(void)
{
	int fd = open("/dev/vda", O_RDONLY | O_DIRECT);

	CHECK(fd >= 0 && read(fd, received, PAGE) == PAGE && !close(fd));
}

static void use_network(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t length = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);

	CHECK(!bind(listener, name, length) && !getsockname(listener, name, &length));
	CHECK(!listen(listener, 1) && !connect(client, name, length));
	int server = accept(listener, NULL, NULL);

	CHECK(write(client, sent, PAGE) == PAGE);
	CHECK(recv(server, received, PAGE, MSG_WAITALL) == PAGE && !memcmp(sent, received, PAGE));
	CHECK(!close(client) && !close(server) && !close(listener));
}

__attribute__((noipa)) static long churn_round(long round)
{
	memset(sent, (int)round, PAGE);
	getsid(MARK);
	run_program();
	use_thread_and_pipe();
	use_file_and_memory();
	use_disk();
	use_network();
	CHECK(!raise(SIGUSR1) && signalled == round + 1);
	usleep(500); /* so that the CPUs also go idle */
	return round + 1;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "child"))
		return 42;
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
	int status = 0;

	ending = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(ending != MAP_FAILED);
	signal(SIGUSR1, on_signal);
	signal(SIGTERM, on_signal);
	pid_t other = fork();

	CHECK(other >= 0);
	for (long round = 0; round != rounds && !*ending;) {
		clock_t began = times(NULL);

		round = churn_round(round);
		if (rounds < 0)
			usleep((times(NULL) - began) * 3 * (1000000 / sysconf(_SC_CLK_TCK)));
	}
	CHECK(!other || waitpid(other, &status, 0) == other);
	return status != 0;
}
