/* Typed events.  Under stap-record each is a binary record; under stap it is a line of text. */
#ifndef EXPAND_EVENTS_H
#define EXPAND_EVENTS_H

#include "translator/expand/expand.h"
#include "translator/syntax/event.h"

/* What can be added to every event. */
struct context_field {
	const char *name;
	const char *type; /* as in common/formats/fields.h; NULL for a stack */
	const struct runtime_operation *operation; /* what gives it; NULL for a stack */
	unsigned half;				   /* of a stack: an enum stp_stack_half */
};

/* A NULL name ends the list. */
extern const struct context_field context_fields[];
const struct context_field *context_field_named(const char *name);

/* events.c */

/* Gives each site of a handler with @event($$vars) a handler of its own, with the fields filled in.
 */
handler_list open_events_fill(struct unit *u, const handler_list *derived);

/* Checks an event whose values have their types.  Under stap, turns it into a printf. */
void event_settle(struct unit *u, struct expr *e);

/* event_fields.c */

/* The fields that a site may have.  `variables` are those that the handler sets; the values are not
 * lowered yet, and some may turn out not to exist. */
struct event_parts event_candidates(struct unit *u, const struct site *site,
				    const variable_list *variables, struct span span);

/* Adds a field whose value is script text.  `label` is "NAME" or "NAME:TYPE". */
void event_add_text(struct unit *u, struct event_parts *event, const char *label,
		    const char *value);

const struct variable *variable_among(const variable_list *variables, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* event_lttng.c: LTTng's name and fields for the site; false if it has none. */
bool event_as_lttng(struct unit *u, const struct site *site, struct event_parts *event);

#endif
