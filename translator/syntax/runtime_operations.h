/* The translator's view of the table of the runtime's operations, stp_operations.def. */
#ifndef SYNTAX_RUNTIME_OPERATIONS_H
#define SYNTAX_RUNTIME_OPERATIONS_H

#include "common/base/arena.h"
#include "translator/syntax/type.h"

/* What is known of an operation. */
enum mark {
	MARK_PURE = 1 << 0,	  /* no effect: an unused call can go */
	MARK_STABLE = 1 << 1,	  /* the same arguments give the same value throughout a hit */
	MARK_FAILS = 1 << 2,	  /* may raise a run-time error */
	MARK_GURU = 1 << 3,	  /* a script may call it only under -g */
	MARK_PRINTS = 1 << 4,	  /* writes a record */
	MARK_REGISTERS = 1 << 5,  /* needs all of the registers of the probed code */
	MARK_INLINE = 1 << 6,	  /* a load or a store, which a back end makes in place */
	MARK_NAMES = 1 << 7,	  /* reads the names of the probe point from the site */
	MARK_SLOW = 1 << 8,	  /* may take long enough that each hit should be timed */
	MARK_USER = 1 << 9,	  /* reads user memory */
	MARK_ARGUMENTS = 1 << 12, /* reads the hit's arguments, or asks what registers it has */
	MARK_WRITES = 1 << 13,	  /* changes the probed code's data, for an assignment under -g */

	/* What it gives is taken to be traced data, unless: */
	MARK_COPIES = 1 << 10, /* it is made of its string arguments, or those that its part kept */
	MARK_OWN = 1 << 11,    /* it is as if the script had written it */
};

enum runtime_row {
#define OPERATION(name, ...) RUNTIME_##name,
#include "runtime/include/stp_operations.def"
#undef OPERATION
	RUNTIME_ROWS
};

struct runtime_operation {
	enum runtime_row row;
	const char *name;
	const char *symbol; /* in the module's runtime */
	enum type result;
	const char *parameters; /* `l` for a long and `s` for a string; a last `d` for ORIGINS */
	unsigned marks;
	text_list parts;
};

extern const struct runtime_operation runtime_operations[RUNTIME_ROWS];

/* NULL if there is none. */
const struct runtime_operation *runtime_named(const char *name);

/* The type of an argument, counted from 0; TYPE_VOID just past the last. */
enum type runtime_parameter(const struct runtime_operation *operation, uint32_t index);

bool runtime_takes_origins(const struct runtime_operation *operation);

#endif
