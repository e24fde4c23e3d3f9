/* The ways by which a loader reaches the module: a netlink channel, and the session file. */
#ifndef STP_TRANSPORT_TRANSPORT_H
#define STP_TRANSPORT_TRANSPORT_H

#include "core/buffers.h"

/* file.c */

/* Closing the file that this returns ends the run, unless it is detached.  An ERR_PTR on failure.
 * The caller holds stp_control_lock. */
struct file *stp_session_file(void);

/* Whether the run is detached, and no loader has its file.  Context: any. */
int stp_session_is_unattended(void);

/* family.c.  Context: the module's init and exit. */
struct genl_family;
int stp_family_add(struct genl_family *family);
void stp_family_remove(struct genl_family *family);

/* control.c */
int stp_control_open(void);
void stp_control_close(void);

/* Held by each command, so that none runs while the session is released. */
extern struct mutex stp_control_lock;

#endif
