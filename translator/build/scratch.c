#include "translator/build/scratch.h"

#include "common/files/exposure.h"
#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

static char *folder;
static bool kept;
static volatile sig_atomic_t caught, child;

/* A folder cannot be removed safely in a handler, so that waits for scratch_heed_signals(). */
static void on_signal(int number)
{
	int saved = errno;

	caught = number;
	if (child > 0)
		kill(child, SIGTERM);
	errno = saved;
}

static void swap_handlers(void (*from)(int), void (*to)(int))
{
	const struct sigaction action = { .sa_handler = to };

	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		struct sigaction old;

		if (sigaction(ending_signals[i], NULL, &old) == 0 && old.sa_handler == from)
			sigaction(ending_signals[i], &action, NULL);
	}
}

static bool is_private_enough(const char *parent)
{
	struct arena arena = { 0 };
	const char *part = exposed_for_new_names(&arena, parent);
	bool is_private = !part;

	if (part)
		caution("temporary files do not go in %s, as another user can write to %s and "
			"could "
			"swap them; set TMPDIR to a private folder",
			parent, part);
	arena_free(&arena);
	return is_private;
}

static char *make_folder_in(const char *parent)
{
	static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				       "0123456789/._+-";
	AUTO_FREE char *real = parent ? realpath(parent, NULL) : NULL;

	if (!real || real[strspn(real, harmless)] || !is_private_enough(real))
		return NULL;
	AUTO_FREE char *path = xasprintf("%s/stapXXXXXX", real);

	return mkdtemp(path) ? xstrdup(path) : NULL;
}

static void open_folder(void)
{
	const char *parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	swap_handlers(SIG_DFL, on_signal);
	for (size_t i = 0; !folder && i < ARRAY_SIZE(parents); i++)
		folder = make_folder_in(parents[i]);
	if (!folder)
		die("cannot make a temporary folder: %m; set TMPDIR to a writable folder whose "
		    "path has no spaces or special characters");
	atexit(scratch_close);
}

const char *scratch_path(struct arena *arena, const char *name)
{
	if (!folder)
		open_folder();
	return arena_printf(arena, "%s/%s", folder, name);
}

bool scratch_holds(const char *path)
{
	return folder && starts_with(path, folder);
}

void scratch_keep(void)
{
	kept = true;
}

bool scratch_is_kept(void)
{
	return kept;
}

/* A compiler that outlives an interrupted make may still be adding files. */
static void remove_folder(void)
{
	enum {
		TRIES = 100,
		PAUSE_US = 20000
	};

	for (int i = 0; i < TRIES && !remove_tree(folder) && file_exists(folder); i++)
		usleep(PAUSE_US);
}

void scratch_close(void)
{
	if (!folder)
		return;
	if (kept)
		fprintf(stderr, "Keeping temporary directory \"%s\"\n", folder);
	else
		remove_folder();
	free(folder);
	folder = NULL;
	swap_handlers(on_signal, SIG_DFL);
	if (caught)
		raise(caught);
}

void scratch_heed_signals(void)
{
	if (!caught)
		return;
	scratch_close();
	_exit(128 + caught);
}

/* What an interrupted make has started outlives it, and may have its output elsewhere.  But it all
 * has the other end of `lifeline`.  So may a compiler cache's daemon, hence the limit. */
static void await_stragglers(int lifeline)
{
	enum {
		LIMIT_MS = 5000
	};

	while (poll(&(struct pollfd){ .fd = lifeline }, 1, LIMIT_MS) < 0 && errno == EINTR)
		continue;
}

int scratch_run(const struct command *command, struct buffer *output, void (*watch)(void *data),
		void *data)
{
	int ends[2], inherited[2];

	scratch_heed_signals();
	if (pipe2(ends, O_CLOEXEC) != 0 || pipe(inherited) != 0)
		die("cannot make a pipe: %m");
	AUTO_CLOSE int from_child = ends[0];
	AUTO_CLOSE int lifeline = inherited[0];
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	pid_t pid = command_start(command, nothing, ends[1], ends[1]);

	if (pid < 0)
		buffer_printf(output, "cannot run %s: %m\n", command->words.items[0]);
	close(ends[1]);
	close(inherited[1]);
	if (pid < 0)
		return 127;
	child = pid;
	if (caught)
		kill(pid, SIGTERM);
	for (;;) {
		char piece[4096];
		ssize_t got = read(from_child, piece, sizeof(piece));

		if (got == 0 || (got < 0 && errno != EINTR))
			break;
		if (got > 0)
			buffer_add(output, piece, got);
		if (watch)
			watch(data);
	}
	child = 0;
	int status = command_wait(pid);

	if (caught)
		await_stragglers(lifeline);
	scratch_heed_signals();
	return status;
}
