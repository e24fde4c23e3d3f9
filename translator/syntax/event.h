/* @event("NAME", "FIELD[:TYPE]", VALUE, ...), which is an EXPR_PRINT whose print->event is set.
 *
 * Its first child is a string with the event's name and those of its fields, and the values follow.
 * Names are thus a literal, so handlers that differ only in them can be joined. */
#ifndef SYNTAX_EVENT_H
#define SYNTAX_EVENT_H

#include "common/formats/fields.h"
#include "translator/syntax/tree.h"

/* @row is an event of this name, which @event cannot have. */
#define ROW_EVENT ""

struct event_field {
	const char *name;
	const struct field_type *type; /* NULL leaves it to the value: s64 or string */
	struct expr *value;
};

struct event_parts {
	const char *name;
	VEC(struct event_field) fields;
};

struct expr *expr_event(struct arena *arena, struct span span, const struct event_parts *event);

/* @event($$vars), which has no children until pass 2 has found the probe's variables. */
struct expr *expr_open_event(struct arena *arena, struct span span);

bool expr_is_event(const struct expr *e);
bool expr_is_open_event(const struct expr *e);

/* Takes an event apart.  `names` is the text of its first child. */
struct event_parts event_of(struct arena *arena, const struct expr *e, const char *names);

#endif
