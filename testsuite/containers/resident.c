/* resident NUMBER [ID]: says "ready", then calls work(NUMBER) and getpgid(NUMBER) once for each
 * empty line of its input, and answers each.  With ID, a child that has that id does so. */
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

static __attribute__((noipa)) void work(long number)
{
	sink = number;
	getpgid((pid_t)number);
}

static long fork_as(pid_t id)
{
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = (uintptr_t)&id,
				  .set_tid_size = 1 };

	return syscall(SYS_clone3, &how, sizeof(how));
}

int main(int argc, char **argv)
{
	if (argc > 2 && fork_as(atoi(argv[2])) != 0)
		return wait(NULL) < 0;
	setbuf(stdout, NULL);
	puts("ready");
	while (argc > 1 && getchar() == '\n') {
		work(strtol(argv[1], NULL, 10));
		puts("done");
	}
	return 0;
}
