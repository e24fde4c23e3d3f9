#include "common/system/process.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void command_add(struct arena *arena, struct command *command, ...)
{
	va_list words;

	va_start(words, command);
	for (const char *word; (word = va_arg(words, const char *));)
		vec_push(arena, &command->words, word);
	va_end(words);
}

static bool is_overridden(const struct command *command, const char *setting)
{
	vec_each(own, &command->environment)
		if (strncmp(own, setting, strcspn(own, "=") + 1) == 0)
			return true;
	return false;
}

pid_t command_start(const struct command *command, int input, int output, int errors)
{
	const int descriptors[] = { input, output, errors };
	struct arena arena = { 0 };
	text_list words = { 0 };
	text_list environment = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t blocked;
	pid_t pid;

	vec_each(word, &command->words)
		vec_push(&arena, &words, word);
	vec_push(&arena, &words, NULL);
	vec_each(setting, &command->environment)
		vec_push(&arena, &environment, setting);
	for (char **setting = environ; *setting; setting++)
		if (!is_overridden(command, *setting))
			vec_push(&arena, &environment, *setting);
	vec_push(&arena, &environment, NULL);

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++)
		if (descriptors[i] >= 0)
			posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
	if (command->folder)
		posix_spawn_file_actions_addchdir_np(&actions, command->folder);
	sigemptyset(&blocked);
	if (command->outlives_ctrl_c) {
		sigaddset(&blocked, SIGINT);
		sigaddset(&blocked, SIGQUIT);
	}
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &blocked);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGMASK |
					 (command->leaves_terminal ? POSIX_SPAWN_SETSID : 0));

	int cause = posix_spawnp(&pid, command->words.items[0], &actions, &attributes,
				 (char *const *)words.items, (char *const *)environment.items);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	arena_free(&arena);
	errno = cause;
	return cause ? -1 : pid;
}

int command_wait(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return 127;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int command_run(const struct command *command, struct buffer *output)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		die("cannot make a pipe: %m");
	AUTO_CLOSE int from_child = ends[0];
	pid_t pid = command_start(command, -1, ends[1], ends[1]);

	if (pid < 0)
		buffer_printf(output, "cannot run %s: %m\n", command->words.items[0]);
	close(ends[1]);
	if (pid < 0)
		return 127;
	read_to_end(from_child, output);
	return command_wait(pid);
}

static struct rlimit first_file_limit;

void allow_many_files(void)
{
	const rlim_t most = 1 << 20; /* the kernel's default for fs.nr_open */
	struct rlimit *first = &first_file_limit;

	if (first->rlim_max || getrlimit(RLIMIT_NOFILE, first) != 0)
		return;
	if (first->rlim_max >= most || setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most }))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ first->rlim_max, first->rlim_max });
}

void restore_file_limit(void)
{
	if (first_file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &first_file_limit);
}

unsigned usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}
