/* The table of system calls.  A row is one call, whichever way it is made; a slot is one way of
 * making it, such as a number at the 32-bit entry. */
#ifndef STP_PROVIDERS_SYSCALL_H
#define STP_PROVIDERS_SYSCALL_H

#include "stp_types.h"

#define STP_SYSCALL_NUMBERS 512
#define STP_SYSCALL_SUBCALLS 32

enum stp_syscall_slot {
	STP_SLOT_NATIVE = 0,
	STP_SLOT_COMPAT = STP_SYSCALL_NUMBERS,
	STP_SLOT_SOCKETCALL = STP_SLOT_COMPAT + STP_SYSCALL_NUMBERS,
	STP_SLOT_IPC = STP_SLOT_SOCKETCALL + STP_SYSCALL_SUBCALLS,
	STP_SLOT_UNKNOWN = STP_SLOT_IPC + STP_SYSCALL_SUBCALLS, /* a number out of range */
	STP_SYSCALL_SLOTS,
};

/* Row 0 stands for every slot that has no call. */
enum stp_syscall_row {
	STP_ROW_UNKNOWN,
#define CALL(name) STP_ROW_##name,
#include "syscall_calls.def"
#undef CALL
	STP_SYSCALL_ROWS
};

extern const u16 stp_syscall_rows[STP_SYSCALL_SLOTS];

#endif
