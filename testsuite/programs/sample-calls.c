/* Usage: sample-calls KIND.  Makes system calls with arguments that are the same in every run,
 * after a close(-77) that tells a script to start looking.  Descriptors are bad and paths do not
 * exist, so the calls do nothing. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define CALL(name, ...) syscall(SYS_##name, ##__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)
#define LOW(type, ...) low(&(type){ __VA_ARGS__ }, sizeof(type))
#define WORDS(...) low((int32_t[]){ __VA_ARGS__ }, sizeof((int32_t[]){ __VA_ARGS__ }))
#define LONGS(...) low((int64_t[]){ __VA_ARGS__ }, sizeof((int64_t[]){ __VA_ARGS__ }))
#define TEXT(text) low(text, sizeof(text))

#define PAGE 4096L
#define AREA ((char *)0x10000000)

/* Copies to where 32-bit calls can reach. */
static long low(const void *data, size_t size)
{
	static size_t used;
	long address = (long)memcpy(AREA + used, data, size);

	used += (size + 15) / 16 * 16;
	return address;
}

static long inet4(void)
{
	return LOW(struct sockaddr_in, .sin_family = AF_INET, .sin_port = htons(8080),
		   .sin_addr = { htonl(INADDR_LOOPBACK) });
}

static void start(void)
{
	CALL(close, -77);
}

static void text(void)
{
	start();
#ifdef SYS_open
	CALL(open, "/none/a \"b\"\n", O_WRONLY | O_CREAT | O_SYNC | 0x40000000, 0644);
#endif
	CALL(openat, AT_FDCWD, "/none", O_RDONLY | O_DIRECTORY, 0777);
	CALL(openat2, 77, "none", LONGS(O_RDWR | O_TMPFILE, 0600, 8), 24L);
	CALL(write, -1, "a\0b\377", 4L);
	CALL(write, -1, "0123456789012345678901234567890123456789012345678901", 52L);
	CALL(lseek, -1, -5000000000L, 9);
	CALL(mknodat, 77, "/none/fifo", 010640, 0);
	CALL(mmap, NULL, 0L, (long)PROT_NONE, (long)(MAP_SHARED | MAP_ANONYMOUS), -1);
	CALL(execve, "/none", (const char *[]){ "ls", "-l", "a b", NULL },
	     (const char *[]){ "A=1", "B=2", NULL });
	CALL(nanosleep, LONGS(0, 1500));
	CALL(setitimer, 7, LONGS(1, 2, 3, 400000));
	CALL(utimensat, 77, "none", LONGS(1, 2, 3, 4));
	CALL(futex, AREA, FUTEX_WAIT_PRIVATE, 99, LONGS(2, 0));
	CALL(futex, AREA, FUTEX_WAKE, 1, 5L, 6L, 7);
	CALL(rt_sigprocmask, SIG_BLOCK, LONGS(1 << (SIGINT - 1) | 1L << 63), NULL, 8L);
	CALL(rt_sigprocmask, SIG_SETMASK, LONGS(~1L), NULL, 8L);
	CALL(rt_sigaction, SIGPIPE, LONGS(1, SA_RESTART | SA_SIGINFO, 0, 0), NULL, 8L);
	CALL(tgkill, -1, -1, SIGTERM);
	CALL(prlimit64, -1, 7, LONGS(1024, -1));
	CALL(umask, 022);
	CALL(umask, 077);
}

/* By number, since the C library may be older than they are.  So may the kernel. */
static void recent(void)
{
	start();
	syscall(463, AT_FDCWD, "/none", AT_SYMLINK_NOFOLLOW, "user.a", 8L, 16L);
	syscall(464, 77, "none", 0, "user.b", 8L, 16L);
	syscall(465, 77, "none", AT_EMPTY_PATH, 8L, 32L);
	syscall(466, 77, "none", 0, "user.c");
	syscall(467, 77, "none", 1, 8L, 32L);
	syscall(468, 77, "none", 8L, 24L, 0);
	syscall(469, 77, "none", 8L, 24L, AT_SYMLINK_NOFOLLOW);
	syscall(470, 8L, 16L, 3L, 0);
	syscall(471);
	syscall(472, 77, 0);
#ifdef __x86_64__
	syscall(336);
#endif
}

static void addresses(void)
{
	start();
	CALL(connect, -1, inet4(), 16);
	CALL(connect, -1,
	     LOW(struct sockaddr_in6, .sin6_family = AF_INET6, .sin6_port = htons(443),
		 .sin6_flowinfo = htonl(5), .sin6_addr = IN6ADDR_LOOPBACK_INIT, .sin6_scope_id = 2),
	     28);
	CALL(bind, -1, LOW(struct sockaddr_un, AF_UNIX, "/none"), 110);
	CALL(bind, -1, LOW(struct sockaddr_un, AF_UNIX, "\0name"), 7);
	CALL(connect, -1, inet4(), 4);
	CALL(connect, -1, NULL, 16);
	CALL(connect, -1, 8L, 16);
}

static void scattered(void)
{
	long vectors = LONGS(TEXT("ab\n"), 3, TEXT("c"), 1);

	start();
	CALL(writev, -1, vectors, 2L);
	CALL(writev, -1, 8L, 2L);
	CALL(readv, -1, NULL, 0L);
	CALL(sendmsg, -1,
	     LONGS(0, 0, vectors, 2, WORDS(24, 0, SOL_SOCKET, SCM_RIGHTS, 5, 6), 24, 0),
	     MSG_DONTWAIT);
	CALL(sendmsg, -1, LONGS(0, 0, vectors, 1, 0, 0, MSG_OOB), MSG_MORE);
	CALL(sendmsg, -1, NULL, MSG_MORE);
	CALL(ioctl, -1, FIONREAD, AREA);
	CALL(ioctl, -1, TIOCGWINSZ, AREA);
	CALL(ioctl, -1, SIOCGIFINDEX, 8L);
	CALL(ioctl, -1, _IOWR(0xee, 0x77, int), AREA);
}

#ifdef __x86_64__
static void call32(long number, const long *args)
{
	register long sixth __asm__("r12") = args[5];

	__asm__ volatile("xchg %%rbp, %%r12; int $0x80; xchg %%rbp, %%r12"
			 : "+a"(number)
			 : "b"(args[0]), "c"(args[1]), "d"(args[2]), "S"(args[3]), "D"(args[4]),
			   "r"(sixth)
			 : "memory", "r8", "r9", "r10", "r11");
}

#define CALL32(number, ...) call32(number, (const long[6]){ __VA_ARGS__ })

static void compat(void)
{
	start();
	CALL32(5, TEXT("/none"), O_RDWR);
	CALL32(19, -1, -5, SEEK_CUR);
	CALL32(181, -1, TEXT("text"), 4, 3, 1);
	CALL32(333, -1, 0, 1, 3, 1);
	CALL32(324, -1, 1, 2, 1, 3, 1);
	CALL32(182, TEXT("/none"), 0xffff, 7);
	CALL32(162, WORDS(0, 1500));
	CALL32(267, 1, 0, WORDS(0, 1600));
	CALL32(407, 1, 0, WORDS(0, 0, 1700, -1));
	CALL32(11, TEXT("/none"), WORDS(TEXT("ls"), TEXT("-l"), 0), WORDS(TEXT("A=1"), 0));
	CALL32(174, SIGPIPE, WORDS(1, SA_RESTART, 0, 2, 0), 0, 8);
	CALL32(102, 3, WORDS(-1, inet4(), 16));
	CALL32(102, 9, WORDS(-1, TEXT("ping"), 4, MSG_DONTWAIT));
	CALL32(102, 99, 0);
	CALL32(117, 24, -1, 0x100, 0, 0);
	CALL32(90, WORDS(0, 0, PROT_READ, MAP_PRIVATE, -1, 0));
	CALL32(7, 1, 0, 1);
}
#else
#define compat start
#endif

static void pages(void)
{
	int fd = memfd_create("pages", 0);
	char *file, *edge = AREA + PAGE - 6;

	if (pwrite(fd, "/none/untouched", 16, 2 * PAGE - 8) != 16)
		return;
	file = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, fd, PAGE);
	memcpy(edge, "/none", 6);
	start();
	CALL(faccessat, 77, file + PAGE - 8);
	CALL(faccessat, 77, edge);
	edge[5] = 'x';
	CALL(faccessat, 77, edge);
	CALL(faccessat, 77, NULL);
	CALL(faccessat, 77, "");
}

static void long_text(void)
{
	static char name[2000];

	memset(name, 'x', sizeof(name) - 1);
	start();
	CALL(chdir, name);
}

static void successors(void)
{
	start();
#ifdef SYS_getdents
	CALL(getdents, -1);
#endif
	CALL(getdents64, -1);
	CALL(pipe2, NULL, O_CLOEXEC);
	CALL(pread64, -1);
}

static void report(void)
{
	printf("%ld\n", CALL(dup3, 0, 77));
	fflush(stdout);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *wait_for_mutex(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	return unused;
}

static void contend(void)
{
	pthread_t thread;

	pthread_mutex_lock(&mutex);
	pthread_create(&thread, NULL, wait_for_mutex, NULL);
	/* The C library's word is 2 once a thread is about to wait. */
	while (*(volatile int *)&mutex != 2)
		usleep(1000);
	usleep(300000);
	pthread_mutex_unlock(&mutex);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "text", text },      { "addresses", addresses },
		{ "compat", compat },  { "pages", pages },
		{ "long", long_text }, { "successors", successors },
		{ "report", report },  { "contend", contend },
		{ "recent", recent },  { "scattered", scattered },
	};

	if (mmap(AREA, PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != AREA)
		return 1;
	for (size_t i = 0; argc == 2 && i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (strcmp(argv[1], kinds[i].name) == 0) {
			kinds[i].run();
			_exit(0);
		}
	}
	return 2;
}
