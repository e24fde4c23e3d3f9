/* Reading the probed code's registers and memory.  Context: a handler.  Nothing here faults. */
#ifndef STP_VALUES_H
#define STP_VALUES_H

#include "stp_module.h"
#include "stp_context.h"

/* Copies from kernel memory, or from the current task's if `user`.  Raises an error on a bad
 * address. */
void stp_copy_memory(struct stp_context *c, void *to, s64 address, s64 length, int user);

STP_INLINE s64 stp_argument(struct stp_context *c, s64 index)
{
	return (s64)c->args[index];
}

#endif
