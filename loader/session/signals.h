/* The watcher: a thread that takes the loader's signals and reaps its children. */
#ifndef LOADER_SESSION_SIGNALS_H
#define LOADER_SESSION_SIGNALS_H

#include "loader/session/session.h"

/* Blocks the signals that it takes, so call it before any other thread starts.  NULL on failure,
 * having said why. */
struct watcher *watcher_start(struct session *session);

/* The signals stay blocked: the run is over, and a late Ctrl-C has nothing to add. */
void watcher_end(struct watcher *watcher);

#endif
