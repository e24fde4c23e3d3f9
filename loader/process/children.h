/* The loader's child processes: the command of -c, and those of system(). */
#ifndef LOADER_PROCESS_CHILDREN_H
#define LOADER_PROCESS_CHILDREN_H

#include "common/base/arena.h"

#include <signal.h>
#include <sys/types.h>

/* A zeroed struct has no children. */
struct children {
	pid_t target;
	int gate; /* while `held` */
	bool held;
	_Atomic bool target_ended;
	int target_status; /* as from waitpid(), once target_ended */
	_Atomic int background;
	sigset_t signal_mask; /* that children start with */
};

/* Forks the process for a command, and holds it just short of running.  The wait makes no read,
 * and a command without shell syntax is run directly.  Call it before any thread starts. */
bool children_prepare_target(struct children *children, struct arena *arena, const char *command);

/* Lets the command run, or has its process end without running it. */
void children_release_target(struct children *children, bool run);

/* Starts a shell command, and does not wait for it. */
void children_start_background(struct children *children, const char *command);

/* Collects every child that has ended. */
void children_reap(struct children *children);

#endif
