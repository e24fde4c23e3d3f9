#include "loader/process/children.h"

#include "common/files/files.h"
#include "common/system/process.h"
#include "common/files/inputs.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

/* First words that only a shell can run. */
static bool is_shell_word(const char *word)
{
	static const char *const words[] = { "!",      ".",	  ":",	    "alias", "case",
					     "cd",     "command", "eval",   "exec",  "exit",
					     "export", "for",	  "if",	    "read",  "set",
					     "trap",   "type",	  "ulimit", "umask", "unset",
					     "until",  "wait",	  "while" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (same_text(word, words[i]))
			return true;
	}
	return word[strcspn(word, "=/")] == '=';
}

/* wordexp() knows no comments, and would give our own values for the shell's parameters. */
static bool is_beyond_wordexp(const char *command)
{
	char quote = 0;

	for (const char *at = command; *at; at++) {
		if (*at == quote)
			quote = 0;
		else if (quote == '\'')
			continue;
		else if (*at == '\\' && at[1])
			at++;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if ((*at == '$' && at[1] && strchr("$(?!#*@-0123456789", at[1])) ||
			 (*at == '#' && !quote && (at == command || strchr(" \t", at[-1]))))
			return true;
	}
	return false;
}

/* Quotes, variables and patterns are expanded here; anything more leaves `words` empty. */
static void split_plain_command(struct arena *arena, const char *command, text_list *words)
{
	wordexp_t expansion;

	if (is_beyond_wordexp(command) || wordexp(command, &expansion, WRDE_NOCMD) != 0)
		return;
	if (expansion.we_wordc && !is_shell_word(expansion.we_wordv[0])) {
		for (size_t i = 0; i < expansion.we_wordc; i++)
			vec_push(arena, words, arena_strdup(arena, expansion.we_wordv[i]));
	}
	wordfree(&expansion);
}

static _Noreturn void wait_and_run(int gate, const char *program, char *const *words)
{
	struct pollfd wait = { .fd = gate, .events = POLLRDHUP };

	/* The loader shuts its end for writing to start us.  If it dies, that end closes. */
	while (poll(&wait, 1, -1) < 0 && errno == EINTR)
		;
	if (wait.revents != POLLRDHUP)
		_exit(0);

	/* With a path, this is one execve(), and a shell for a script that names none. */
	execvp(program, words);
	complain("cannot run %s: %m", program);
	_exit(127);
}

bool children_prepare_target(struct children *children, struct arena *arena, const char *command)
{
	text_list words = { 0 };
	const char *program = "/bin/sh";
	int gate[2];

	split_plain_command(arena, command, &words);
	if (words.count) {
		program = find_program(arena, words.items[0]);
		if (!program)
			return complain("cannot run %s: it is in no folder of $PATH",
					words.items[0]);
		if (access(program, X_OK) != 0)
			return complain("cannot run %s: %m", program);
		note_input(program);
	} else if (!file_exists(program)) {
		return complain("the command needs a shell, and there is no %s; give a program and "
				"its arguments",
				program);
	} else {
		vec_push(arena, &words, "sh");
		vec_push(arena, &words, "-c");
		vec_push(arena, &words, command);
	}
	vec_push(arena, &words, NULL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
		return complain("cannot start the command: %m");
	children->target = fork();
	if (children->target == 0) {
		close(gate[1]);
		restore_file_limit();
		wait_and_run(gate[0], program, (char *const *)words.items);
	}
	close(gate[0]);
	children->gate = gate[1];
	children->held = true;
	return children->target > 0 || complain("cannot start the command: %m");
}

void children_release_target(struct children *children, bool run)
{
	struct pollfd wait = { .fd = children->gate };

	if (!children->held)
		return;

	/* Our end must stay open until the child has seen the difference; its own closes at exec.
	 */
	if (run && shutdown(children->gate, SHUT_WR) == 0)
		poll(&wait, 1, -1);
	close(children->gate);
	children->held = false;
}

void children_start_background(struct children *children, const char *command)
{
	char *const words[] = { "sh", "-c", (char *)command, NULL };
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &children->signal_mask);
	errno = posix_spawn(&pid, "/bin/sh", NULL, &attributes, words, environ);
	if (errno)
		caution("system() cannot start '%s': %m", command);
	else
		children->background++;
	posix_spawnattr_destroy(&attributes);
}

void children_reap(struct children *children)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == children->target) {
			children->target_status = status;
			children->target_ended = true;
		} else {
			children->background--;
		}
	}
}
