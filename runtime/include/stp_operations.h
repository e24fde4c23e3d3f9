/* The prototype of each row of stp_operations.def, to which the compiler holds its definition.
 *
 * The first parameter is the context.  An operation that gives a string takes `char *out` next, a
 * buffer of limits.string_size bytes that no argument overlaps, and returns it or a string that
 * outlives the hit; it never returns NULL.  Then come the row's parameters.
 * Context: any, NMI included, unless c->may_sleep. */
#ifndef STP_OPERATIONS_H
#define STP_OPERATIONS_H

#include "stp_context.h"
#include "stp_values.h" /* defines those that are INLINE */

/* Starts the definition of an operation.  It does not compile without a row. */
#define STP_OPERATION(result, name, ...)                                                           \
	extern __typeof__(name) name;                                                              \
	result name(__VA_ARGS__)

#define GIVES_LONG(name, ...) s64 name(struct stp_context *c __VA_ARGS__);
#define GIVES_STRING(name, ...) const char *name(struct stp_context *c, char *out __VA_ARGS__);
#define GIVES_VOID(name, ...) void name(struct stp_context *c __VA_ARGS__);
#define LONG(name) , s64
#define STRING(name) , const char *
#define ORIGINS , const char *
#define OPERATION(name, result, parameters, ...) GIVES_##result(stp_##name, parameters)
#include "stp_operations.def"
#undef OPERATION
#undef ORIGINS
#undef STRING
#undef LONG
#undef GIVES_VOID
#undef GIVES_STRING
#undef GIVES_LONG

#endif
