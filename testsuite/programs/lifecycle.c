/* Provokes process, signal and scheduler events: lifecycle MODE.  It tells the script what to
 * expect with lseek(-1, VALUE, TAG). */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

static void spin(long milliseconds)
{
	struct timespec now;

	do {
		for (volatile int i = 0; i < 100000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while (now.tv_sec * 1000 + now.tv_nsec / 1000000 < milliseconds);
}

static void *nothing(void *argument)
{
	return argument;
}

static void family(void)
{
	pthread_t thread;
	pid_t child = fork();

	if (!child) {
		execl("/no/such", "such", NULL);
		execl("/bin/sh", "sh", "-c", "exit 7", NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	report(0, child);
	pthread_create(&thread, NULL, nothing, NULL);
	pthread_join(thread, NULL);
}

static void schedule(void)
{
	must(nice(5) == 5, "nice");
	move_to(0);
	report(0, 0);
	move_to(1);
	usleep(20000);
	spin(200);
	report(1, 0);
}

static void on_signal(int signal)
{
	(void)signal;
}

static void signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	sigset_t set;
	timer_t timer;

	report(0, (long)on_signal);
	sigaddset(&action.sa_mask, SIGHUP);
	sigaddset(&action.sa_mask, SIGINT);
	sigaction(SIGUSR1, &action, NULL);
	kill(getpid(), SIGUSR1);
	syscall(SYS_tgkill, getpid(), gettid(), SIGWINCH);
	syscall(SYS_tkill, gettid(), 99);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	sigpending(&set);
	report(1, 0);
	sigaddset(&set, SIGUSR1);
	must(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create");
	timer_settime(timer, 0, &soon, NULL);
	sigwaitinfo(&set, NULL);
}

/* The handler's frame cannot be written, so the kernel sends SIGSEGV in its place. */
static void bad_stack(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = (void *)0x1000, .ss_size = 0x8000 };

	must(sigaltstack(&stack, NULL) == 0, "sigaltstack");
	sigaction(SIGUSR2, &action, NULL);
	raise(SIGUSR2);
}

static void write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);

	must(file >= 0 && write(file, text, strlen(text)) > 0, path);
	close(file);
}

static void identity(void)
{
	struct rlimit files = { 321, 400 };

	close_range(3, ~0U, 0);
	dup2(open("/dev/null", O_RDONLY), 70);
	must(chdir("/usr") == 0 && nice(3) == 3, "chdir or nice");
	setrlimit(RLIMIT_NOFILE, &files);
	move_to(1);
	spin(300);
	must(setregid(30, 40) == 0 && setreuid(10, 20) == 0, "setreuid");
	report(0, getppid());

	prctl(PR_SET_DUMPABLE, 1);
	must(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0, "unshare");
	write_file("/proc/self/uid_map", "5 20 1");
	if (!fork()) {
		report(1, 0);
		_exit(0);
	}
	wait(NULL);
}

static void terminal(void)
{
	struct winsize size = { .ws_row = 31, .ws_col = 97 };
	int master = posix_openpt(O_RDWR | O_NOCTTY), slave;
	char text[16];

	must(master >= 0 && unlockpt(master) == 0, "posix_openpt");
	slave = open(ptsname(master), O_RDWR | O_NOCTTY);
	ioctl(slave, TIOCSWINSZ, &size);
	must(write(master, "typed\n", 6) == 6 && read(slave, text, sizeof(text)) == 6, "read");
	poll(&(struct pollfd){ .fd = slave, .events = POLLIN }, 1, 0);
	close(slave);
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";

	if (!strcmp(mode, "family"))
		family();
	else if (!strcmp(mode, "schedule"))
		schedule();
	else if (!strcmp(mode, "signals"))
		signals();
	else if (!strcmp(mode, "bad-stack"))
		bad_stack();
	else if (!strcmp(mode, "identity"))
		identity();
	else if (!strcmp(mode, "terminal"))
		terminal();
	else if (!strcmp(mode, "spin"))
		spin(300);
	else
		return 2;
	return 0;
}
