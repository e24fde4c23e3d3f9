/* What a module's events look like, and the taking apart of one. */
#ifndef COMMANDS_RECORD_SCHEMA_H
#define COMMANDS_RECORD_SCHEMA_H

#include "common/formats/fields.h"
#include "loader/program/program.h"

/* Of the traces that this version writes.  man/stap-record.1 describes it. */
#define TRACE_FORMAT_VERSION 1

struct field {
	const char *name;
	const struct field_type *type;
};

typedef VEC(struct field) field_list;

struct event_class {
	const char *name;
	field_list fields;
};

struct schema {
	VEC(struct event_class) classes;
	field_list context;
	text_list stacks; /* "callstack_kernel", "callstack_user" or both, in that order */
	bool lttng_names;
};

/* `data` is as CTF has it, with no padding: the stacks, the context, then the fields.  A stack is a
 * u32 count, that many u64 addresses, and a string to name each. */
struct event {
	uint64_t time; /* of CLOCK_MONOTONIC */
	uint32_t cpu, class_id;
	uint32_t size;
	const char *data;
};

/* Complains and returns false if the module was not built by stap-record. */
bool schema_read(struct schema *schema, struct arena *arena, const struct program *program);

/* What is left of an event's data.  Past its end, numbers read as 0 and strings as "". */
struct cursor {
	const char *at, *end;
};

uint64_t cursor_number(struct cursor *cursor, const struct field_type *type); /* sign-extended */
const char *cursor_string(struct cursor *cursor);

#endif
