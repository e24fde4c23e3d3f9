/* What the system calls of all 32-bit programs have in common.  See each CPU's syscall_32.h. */
#ifndef STP_PROVIDERS_SYSCALL_32_H
#define STP_PROVIDERS_SYSCALL_32_H

#include "compat/basics.h"
#include "providers/syscall.h"

/* The oldest have the same numbers everywhere. */
enum {
	OLD_LCHOWN16 = 16,
	OLD_LSEEK = 19,
	OLD_SETUID16 = 23,
	OLD_SETGID16 = 46,
	OLD_SETREUID16 = 70,
	OLD_SETREGID16 = 71,
	OLD_TRUNCATE = 92,
	OLD_FTRUNCATE = 93,
	OLD_FCHOWN16 = 95,
	OLD_SETFSUID16 = 138,
	OLD_SETFSGID16 = 139,
	OLD_SETRESUID16 = 164,
	OLD_SETRESGID16 = 170,
	OLD_CHOWN16 = 182,
};

/* Joins each argument whose bit is set in `firsts` with the next, which is its upper half. */
static inline void join_halves(u64 *args, u32 firsts)
{
	u32 to = 0;

	for (u32 from = 0; from < 6; from++, to++) {
		args[to] = args[from];
		if (firsts & 1 << from)
			args[to] |= args[++from] << 32;
	}
	while (to < 6)
		args[to++] = 0;
}

/* Widens `count` 16-bit user or group ids, among which -1 means no change. */
static inline void widen_ids(u64 *ids, u32 count)
{
	for (u32 i = 0; i < count; i++)
		ids[i] = (u16)ids[i] == 0xffff ? ~0U : (u16)ids[i];
}

/* Returns the slot. */
static inline u32 finish_32_bit_call(u32 number, u64 *args)
{
	switch (number) {
	case OLD_LSEEK:
	case OLD_TRUNCATE:
	case OLD_FTRUNCATE:
		args[1] = (s32)args[1];
		break;
	case OLD_SETUID16:
	case OLD_SETGID16:
	case OLD_SETFSUID16:
	case OLD_SETFSGID16:
		widen_ids(args, 1);
		break;
	case OLD_SETREUID16:
	case OLD_SETREGID16:
		widen_ids(args, 2);
		break;
	case OLD_SETRESUID16:
	case OLD_SETRESGID16:
		widen_ids(args, 3);
		break;
	case OLD_CHOWN16:
	case OLD_FCHOWN16:
	case OLD_LCHOWN16:
		widen_ids(args + 1, 2);
		break;
	}
	return number < STP_SYSCALL_NUMBERS ? STP_SLOT_COMPAT + number : STP_SLOT_UNKNOWN;
}

#endif
