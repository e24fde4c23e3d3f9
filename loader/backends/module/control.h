/* The loader's end of a module's netlink channel: see stp_protocol.h.  Any thread may call these.
 * Those that return false leave the cause in errno, and the module may have queued a message. */
#ifndef LOADER_BACKENDS_MODULE_CONTROL_H
#define LOADER_BACKENDS_MODULE_CONTROL_H

#include "common/base/buffer.h"
#include "stp_protocol.h"

struct control;

struct control *control_open(const char *module_name); /* NULL on failure */
void control_close(struct control *control);

/* Returns the session file, or -1. */
int control_attach(struct control *control, const struct stp_settings *settings,
		   struct stp_layout *layout);

/* The same for a detached run; and the STP_NOTE that its last loader left, appended to `note`. */
int control_rejoin(struct control *control, struct stp_layout *layout);
bool control_recall(struct control *control, struct buffer *note);

bool control_set(struct control *control, const char *name, const char *value);
bool control_resolve(struct control *control, const uint64_t *addresses, uint32_t count);

/* The part's receive() gets all of it in one call. */
bool control_upload(struct control *control, const char *part, const void *data, size_t size);

bool control_stop(struct control *control);
bool control_status(struct control *control, struct stp_status *status);

/* Takes the oldest message, which lives in `room`.  NULL if there is none. */
const struct stp_message *control_message(struct control *control, struct buffer *room);

bool control_fetch(struct control *control, uint32_t cpu, uint32_t offset, void *to, size_t size);

#endif
