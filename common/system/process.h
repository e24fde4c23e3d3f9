/* Running other programs, with no shell between. */
#ifndef COMMON_SYSTEM_PROCESS_H
#define COMMON_SYSTEM_PROCESS_H

#include "common/base/arena.h"
#include "common/base/buffer.h"

#include <sys/types.h>

struct command {
	text_list words;       /* the first is looked up in $PATH */
	text_list environment; /* NAME=VALUE settings added to ours */
	const char *folder;    /* where it runs; NULL for here */
	bool leaves_terminal;  /* it gets a session of its own */
	bool outlives_ctrl_c;  /* it starts with the terminal's SIGINT and SIGQUIT blocked */
};

/* Adds words up to a NULL. */
void command_add(struct arena *arena, struct command *command, ...) __attribute__((sentinel));

/* Starts it with the given descriptors as its standard input, output and error; -1 keeps ours.
 * Returns its pid, or -1 with errno set. */
pid_t command_start(const struct command *command, int input, int output, int errors);

/* Waits for a child.  Returns its exit status, or 128 + the signal that ended it. */
int command_wait(pid_t pid);

/* Runs it to its end, appending its output and errors to `output`.  Returns as command_wait(),
 * or 127 with the cause in `output` if it could not start. */
int command_run(const struct command *command, struct buffer *output);

/* How many CPUs this process may run on. */
unsigned usable_cpus(void);

/* Raises this process's limit of open files as far as it may.  A child that is to run the user's
 * program calls the second, so that the program finds the limit that it would without us. */
void allow_many_files(void);
void restore_file_limit(void);

#endif
