/* The stacks at the start of an event's record. */
#ifndef COMMANDS_RECORD_CALLSTACKS_H
#define COMMANDS_RECORD_CALLSTACKS_H

#include "commands/record/schema.h"
#include "loader/symbols/symboliser.h"

/* Rewrites the event's data in `room`, with the stacks as struct event has them.  Returns false if
 * the record is damaged. */
bool callstacks_convert(struct symboliser *symboliser, const struct schema *schema,
			struct event *event, struct buffer *room);

#endif
