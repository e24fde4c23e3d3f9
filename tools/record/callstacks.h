/* The stacks at the start of an event's record. */
#ifndef TOOLS_RECORD_CALLSTACKS_H
#define TOOLS_RECORD_CALLSTACKS_H

#include "loader/symbols/symboliser.h"
#include "tools/record/schema.h"

/* Rewrites the event's data in `room`, with the stacks as struct event has them.  Returns false if
 * the record is damaged. */
bool callstacks_convert(struct symboliser *symboliser, const struct schema *schema,
			struct event *event, struct buffer *room);

#endif
