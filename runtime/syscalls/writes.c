/* Assignments to a system call's $variables.  Context: a handler at a STP_SITE_SYSCALL site. */
#include "cpu/registers.h"
#include "stp_operations.h"
#include "stp_probes.h"
#include "stp_values.h"

STP_OPERATION(s64, stp_syscall_set_argument, struct stp_context *c, s64 n, s64 value)
{
	stp_set_arg_long(c, n, value);
	return value;
}

/* c->args is the dispatcher's copy, which later handlers read. */
STP_OPERATION(s64, stp_syscall_set_result, struct stp_context *c, s64 value)
{
	((s64 *)c->args)[STP_SYSCALL_RESULT] = value;
	return stp_set_register_slot(c, STP_RESULT, value);
}
