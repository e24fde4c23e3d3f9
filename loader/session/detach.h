/* Runs that go on with no loader.  Whatever fails says why.
 *
 * A loader that leaves gives the module a note: the manifest, and "loader" entries for what it has
 * learnt since.  So the next one needs only the module's name. */
#ifndef LOADER_SESSION_DETACH_H
#define LOADER_SESSION_DETACH_H

#include "loader/session/session.h"

/* Has the run outlive us.  There must be no reader. */
bool detach_leave(struct session *session);

/* Fills in the program of the run that the options name.  It stays detached, so that nothing which
 * fails before detach_resume() can end it. */
bool detach_rejoin(struct session *session);

/* Makes the run ours again, reports what it has lost, and starts the reader. */
bool detach_resume(struct session *session);

/* Tells the user how to come back. */
void detach_announce(const struct session *session);

/* Ends and unloads the detached modules whose names match a pattern. */
bool detach_delete(const char *pattern);

#endif
