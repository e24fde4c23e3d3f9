/* The back end for BPF objects. */
#ifndef LOADER_BACKENDS_BPF_H
#define LOADER_BACKENDS_BPF_H

#include "loader/program/backend.h"

extern const struct backend bpf_backend;

/* A detached run is held by a process in the background.  Whoever attaches to the run has that
 * process carry out its command, with its own descriptors, folder and environment. */

/* The names of the held runs that match a pattern. */
text_list bpf_held_runs(struct arena *arena, const char *pattern);

/* Has a run's holder carry out a command, and returns the status to exit with. */
int bpf_visit(const char *name, char *const *argv);

bool bpf_is_holder(void);

/* For the end of each command, with its status.  If that has left a run detached, this returns in
 * the holder too, with the words of the next.  Otherwise it gives NULL. */
char **bpf_hold(int status);

#endif
