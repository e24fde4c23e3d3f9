/* Which call each slot makes. */
#include "providers/syscall.h"

const u16 stp_syscall_rows[STP_SYSCALL_SLOTS] = {
#include "cpu/syscall_numbers.def"
};
