/* The loader's half of a part of the runtime.  A service runs when the manifest has a "uses"
 * entry for its part.  The services themselves are in loader/services. */
#ifndef LOADER_SESSION_SERVICES_H
#define LOADER_SESSION_SERVICES_H

#include "loader/session/session.h"

/* Every hook is optional. */
struct service {
	const char *part;
	bool is_set_up_once; /* it has nothing to do for a loader that attaches later */

	/* Once the parts are open and before any is armed; program_upload() works from here on.
	 * It may leave something in *state for the other hooks.  If it fails it says why. */
	bool (*open)(struct session *session, void **state);

	/* Sees each record of a kind below STP_RECORD_FORMAT before the sink does, in the reader's
	 * thread, and returns true to keep it from the sink.  It prints with session_print(). */
	bool (*take)(struct session *session, void *state, const struct record *record);

	/* Once the handlers have stopped, and before the end probes: the last time to upload. */
	void (*finish)(struct session *session, void *state);

	/* Before the loader detaches: adds "loader" entries for the next one's open(), which finds
	 * them in the manifest, with session->was_detached set. */
	void (*leave)(struct session *session, void *state, struct buffer *note);

	/* After the last record, if open() succeeded. */
	void (*close)(struct session *session, void *state);
};

bool services_open(struct session *session);
bool services_take(struct session *session, const struct record *record);
void services_finish(struct session *session);
void services_leave(struct session *session, struct buffer *note);
void services_close(struct session *session);

#endif
