/* Going into the background, once it is clear that the run has started. */
#ifndef LOADER_PROCESS_DAEMON_H
#define LOADER_PROCESS_DAEMON_H

/* Returns in a child.  The parent prints its pid and exits with 0 after daemon_ready(), or exits as
 * the child does if that comes first.  Call it before any thread starts. */
void daemon_start(void);

/* Leaves the terminal.  From here on, standard error goes to the system's log. */
void daemon_ready(void);

#endif
