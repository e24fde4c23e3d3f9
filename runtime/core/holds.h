/* A read lock on the current process's mappings, for a handler in any context.  Nothing waits. */
#ifndef STP_CORE_HOLDS_H
#define STP_CORE_HOLDS_H

#include "stp_context.h"

enum stp_hold {
	STP_NOT_HELD,
	STP_HELD_TO_UNLOCK, /* by the caller, with up_read() */
	STP_HELD_FOR_HIT,   /* until the handler has returned */
};

/* The task has a process's memory. */
enum stp_hold stp_hold_mappings(const struct stp_context *c);

/* Context: the hooks of each part that takes holds. */
void stp_holds_open(void);
void stp_holds_close(void);

#endif
