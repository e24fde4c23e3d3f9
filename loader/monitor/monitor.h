/* --monitor: a screen with the state of the run above its output, and keys to steer it. */
#ifndef LOADER_MONITOR_MONITOR_H
#define LOADER_MONITOR_MONITOR_H

#include "loader/session/session.h"

/* From here on, standard output and error go to a file, whose end the screen shows.  All of it is
 * written to the terminal as the process exits.  Without a terminal, this ends the process. */
struct session_server *monitor_server(struct arena *arena, double seconds);

#endif
