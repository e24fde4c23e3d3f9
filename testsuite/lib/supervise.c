/* supervise host|guest SECONDS STEP [SECONDS STEP]...
 *
 * Runs each STEP, a script, under a time limit, and ends whatever it leaves running.  Writes
 * STEP.started, then STEP.out, STEP.err, STEP.faults and last STEP.status.  In a guest it also
 * checks the kernel after each step, and stops early if the next step could not trust it; but a
 * step with +SECONDS is run even then, if any before it was sound.  That is also the only kind that
 * a guest starts after $SPILE_TEST_DEADLINE.  STEP.started holds the kernel's ticks, by times(). */
#include "common/files/files.h"
#include "hosts/vm/vm.h"
#include "testsuite/lib/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GRACE_SECONDS 3

static struct arena arena;
static bool in_guest;

static void save(const char *step, const char *ending, const char *data, size_t length)
{
	const char *path = arena_printf(&arena, "%s.%s", step, ending);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || !write_fully(fd, data, length))
		die("cannot write %s: %m", path);
}

/* Output goes to memory while the step runs, so that its probes see no work of ours. */
static int open_capture(void)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) != 0)
		die("cannot capture output: %m");
	return fd;
}

static void save_capture(const char *step, const char *ending, int fd)
{
	AUTO_BUFFER struct buffer text = { 0 };

	lseek(fd, 0, SEEK_SET);
	read_to_end(fd, &text);
	if (text.length)
		save(step, ending, text.data, text.length);
}

static pid_t start(const char *step, int out, int err)
{
	pid_t pid = fork();
	sigset_t none;

	if (pid < 0)
		die("cannot fork: %m");
	if (pid > 0)
		return pid;
	setsid();
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	reports_redirect(step);
	execl(step, step, NULL);
	die("cannot run %s: %m", step);
}

static sigset_t awaited_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return set;
}

/* The child's status, or -1 if it is still running after that long. */
static int await(pid_t child, long seconds)
{
	sigset_t awaited = awaited_signals();
	double deadline = seconds_now() + (double)seconds;
	int status;

	for (;;) {
		for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
			if (pid == child)
				return WIFEXITED(status) ? WEXITSTATUS(status)
							 : 128 + WTERMSIG(status);
		struct timespec left = { .tv_sec = (long)(deadline - seconds_now() + 1) };

		if (seconds_now() >= deadline)
			return -1;
		int number = sigtimedwait(&awaited, NULL, &left);

		if (number == SIGINT || number == SIGTERM) {
			kill(-child, SIGKILL);
			exit(128 + number);
		}
	}
}

/* It ends by itself once it has removed a run's kprobes, which the next case must not meet. */
static bool is_janitor(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/comm", pid);
	AUTO_BUFFER struct buffer name = { 0 };

	return read_file(path, &name) && same_text(buffer_text(&name), "spile-janitor\n");
}

/* Not every kernel has /proc/PID/task/TID/children. */
static void kill_children(void)
{
	glob_t found = { 0 };

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		pid_t pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		siginfo_t info;

		/* This succeeds only for a child of ours. */
		if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !is_janitor(pid))
			kill(pid, SIGKILL);
	}
	globfree(&found);
}

/* We adopt the step's orphans, so killing our children until there are none ends them all.  One
 * that holds many kprobes takes a minute to go. */
static void end_descendants(void)
{
	for (int tries = 0; tries < 12000; tries++) {
		pid_t reaped;

		while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
			;
		if (reaped < 0)
			return;
		kill_children();
		usleep(10000);
	}
}

static bool is_fixture(const char *module)
{
	const char *folder = getenv("MODULES");

	return folder && file_exists(arena_printf(&arena, "%s/%s.ko", folder, module));
}

/* Unloads every module from outside the kernel's tree.  False if one would not go. */
static bool check_modules(struct buffer *faults)
{
	AUTO_BUFFER struct buffer text = { 0 };
	bool gone = true;

	read_file("/proc/modules", &text);
	for (char *rest = text.data; rest;) {
		char *line = strsep(&rest, "\n");
		const char *taints = strchr(line, '(');

		if (!taints || !strchr(taints, 'O'))
			continue;
		const char *name = strsep(&line, " ");

		if (!is_fixture(name))
			buffer_printf(faults, "the module %s was left loaded\n", name);
		if (syscall(SYS_delete_module, name, O_NONBLOCK) != 0)
			gone = false;
	}
	return gone;
}

static bool check_log(int log, const regex_t *fault, struct buffer *faults)
{
	char record[8192];
	bool clean = true;

	for (;;) {
		ssize_t got = read(log, record, sizeof(record) - 1);

		if (got < 0 && errno == EPIPE)
			continue;
		if (got <= 0)
			return clean;
		record[got] = '\0';
		const char *text = strchr(record, ';');

		if (text && clean && regexec(fault, text, 0, NULL, 0) == 0) {
			buffer_add_text(faults, "the kernel logged a fault:\n");
			clean = false;
		}
		if (text && !clean)
			buffer_add_text(faults, text + 1);
	}
}

static bool run_step(const char *step, long seconds, int log, const regex_t *fault)
{
	AUTO_BUFFER struct buffer faults = { 0 };
	AUTO_CLOSE int out = open_capture();
	AUTO_CLOSE int err = open_capture();

	const char *ticks = arena_printf(&arena, "%ld", syscall(SYS_times, NULL));

	save(step, "started", ticks, strlen(ticks));
	double began = seconds_now();
	pid_t child = start(step, out, err);
	int status = await(child, seconds);
	bool sound = status >= 0;

	if (status < 0) {
		buffer_printf(&faults, "it was still running at its time limit of %ld s\n",
			      seconds);
		kill(-child, SIGTERM);
		status = await(child, GRACE_SECONDS);
	}
	kill(-child, SIGKILL);
	end_descendants();
	save_capture(step, "out", out);
	save_capture(step, "err", err);
	if (in_guest) {
		sound &= check_modules(&faults);
		sound &= check_log(log, fault, &faults);
	}
	reports_collect(step, &faults);
	if (faults.length)
		save(step, "faults", faults.data, faults.length);
	const char *took = arena_printf(&arena, "%.2f", seconds_now() - began);
	const char *text = arena_printf(&arena, "%d", status);

	save(step, "seconds", took, strlen(took));

	save(step, "status", text, strlen(text));
	return sound;
}

static bool in_time(void)
{
	const char *deadline = getenv("SPILE_TEST_DEADLINE");

	return !in_guest || !deadline || !*deadline || time(NULL) < strtol(deadline, NULL, 10);
}

int main(int argc, char **argv)
{
	sigset_t awaited = awaited_signals();
	bool sound = true, any_sound = false;
	regex_t fault;

	if (argc < 4 || argc % 2)
		die("usage: supervise host|guest SECONDS STEP [SECONDS STEP]...");
	in_guest = same_text(argv[1], "guest");
	AUTO_CLOSE int log = in_guest ? open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

	if (in_guest && (log < 0 || lseek(log, 0, SEEK_END) < 0))
		die("cannot read the kernel's log: %m");
	if (regcomp(&fault, VM_FAULT_PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
		die("out of memory");
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (int i = 2; i < argc; i += 2) {
		if (argv[i][0] == '+' ? !any_sound : !sound || !in_time())
			continue;
		sound = run_step(argv[i + 1], strtol(argv[i], NULL, 10), log, &fault);
		any_sound |= sound;
	}
	regfree(&fault);
	return 0;
}
