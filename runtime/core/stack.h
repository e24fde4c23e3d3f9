/* The kernel stack.  Context: any. */
#ifndef STP_CORE_STACK_H
#define STP_CORE_STACK_H

#include <linux/sched.h>

#include "stp_types.h"

STP_INLINE unsigned long stp_stack_pointer(void)
{
	return current_stack_pointer;
}

/* THREAD_SIZE or more on the stack of an interrupt or exception. */
STP_INLINE unsigned long stp_task_stack_left(void)
{
	return stp_stack_pointer() - (unsigned long)current->stack;
}

#endif
