/* Which call each slot makes. */
#include "providers/syscall.h"

const u16 stp_syscall_rows[STP_SYSCALL_SLOTS] = {
#define NATIVE(name, number) [STP_SLOT_NATIVE + (number)] = STP_ROW_##name,
#define COMPAT(name, number) [STP_SLOT_COMPAT + (number)] = STP_ROW_##name,
#define SOCKETCALL(name, number) [STP_SLOT_SOCKETCALL + (number)] = STP_ROW_##name,
#define IPC(name, number) [STP_SLOT_IPC + (number)] = STP_ROW_##name,
#include "providers/syscall_table.h"
};
