/* How a 32-bit program passes system calls.  Context: the sys_enter and sys_exit tracepoints. */
#ifndef STP_CPU_SYSCALL_32_H
#define STP_CPU_SYSCALL_32_H

#include "cpu/registers.h"
#include "providers/syscall_32.h"
#include "stp_values.h"

enum {
	IA32_OLD_UMOUNT = 22,
	IA32_OLD_SELECT = 82,
	IA32_OLD_MMAP = 90,
	IA32_SOCKETCALL = 102,
	IA32_IPC = 117,
	IA32_CLONE = 120,
	IA32_PREAD64 = 180,
	IA32_PWRITE64 = 181,
	IA32_TRUNCATE64 = 193,
	IA32_FTRUNCATE64 = 194,
	IA32_READAHEAD = 225,
	IA32_FADVISE64 = 250,
	IA32_STATFS64 = 268,
	IA32_FSTATFS64 = 269,
	IA32_FADVISE64_64 = 272,
	IA32_SYNC_FILE_RANGE = 314,
	IA32_FALLOCATE = 324,
	IA32_PREADV = 333,
	IA32_PWRITEV = 334,
	IA32_FANOTIFY_MARK = 339,
	IA32_PREADV2 = 378,
	IA32_PWRITEV2 = 379,
};

static inline bool read_words(u64 *to, u32 address, u32 count)
{
	u32 words[6];

	if (!stp_try_read(words, address, 4 * count, 1))
		return false;
	for (u32 i = 0; i < count; i++)
		to[i] = words[i];
	return true;
}

/* A call whose arguments cannot be read stays a socketcall(). */
static inline u32 unpack_socketcall(u64 *args)
{
	static const u8 counts[] = {
		0, 3, 3, 3, 2, 3, 3, 3, 4, 4, 4, 6, 6, 2, 5, 5, 3, 3, 4, 5, 4
	};
	u64 inner[6] = { 0 };
	u32 call = args[0];

	if (!call || call >= ARRAY_SIZE(counts) || !read_words(inner, args[1], counts[call]))
		return STP_SLOT_COMPAT + IA32_SOCKETCALL;
	memcpy(args, inner, sizeof(inner));
	return STP_SLOT_SOCKETCALL + call;
}

static inline u32 unpack_ipc(u64 *args)
{
	enum {
		SEMCTL_CALL = 3,
		MSGRCV_CALL = 12
	};
	/* Which of ipc()'s arguments each of the call's own is. */
	static const u8 sources[STP_SYSCALL_SUBCALLS][5] = {
		[1] = { 1, 4, 2 },    [2] = { 1, 2, 3 },     [3] = { 1, 2, 3, 4 },
		[4] = { 1, 4, 2, 5 }, [11] = { 1, 4, 2, 3 }, [12] = { 1, 4, 2, 5, 3 },
		[13] = { 1, 2 },      [14] = { 1, 2, 4 },    [21] = { 1, 4, 2 },
		[22] = { 4 },	      [23] = { 1, 2, 3 },    [24] = { 1, 2, 4 },
	};
	u32 call = args[0] & 0xffff, version = args[0] >> 16;
	u64 outer[6];

	memcpy(outer, args, sizeof(outer));
	if (call >= STP_SYSCALL_SUBCALLS || !sources[call][0] ||
	    (call == SEMCTL_CALL && !read_words(&outer[4], args[4], 1)) ||
	    (call == MSGRCV_CALL && !version && !read_words(&outer[4], args[4], 2)))
		return STP_SLOT_COMPAT + IA32_IPC;
	for (u32 i = 0; i < 5; i++)
		args[i] = sources[call][i] ? outer[sources[call][i]] : 0;
	args[5] = 0;
	return STP_SLOT_IPC + call;
}

/* Fills in the arguments as the native call takes them, and returns the slot. */
static inline u32 arch_compat_call(const u64 *regs, u32 number, u64 *args)
{
	args[0] = (u32)regs[STP_BX];
	args[1] = (u32)regs[STP_CX];
	args[2] = (u32)regs[STP_DX];
	args[3] = (u32)regs[STP_SI];
	args[4] = (u32)regs[STP_DI];
	args[5] = (u32)regs[STP_BP];

	switch (number) {
	case IA32_SOCKETCALL:
		return unpack_socketcall(args);
	case IA32_IPC:
		return unpack_ipc(args);
	case IA32_OLD_SELECT:
	case IA32_OLD_MMAP:
		if (!read_words(args, args[0], number == IA32_OLD_MMAP ? 6 : 5))
			return STP_SLOT_UNKNOWN;
		break;
	case IA32_OLD_UMOUNT:
		args[1] = 0;
		break;
	case IA32_PREADV:
	case IA32_PWRITEV:
	case IA32_PREADV2:
	case IA32_PWRITEV2:
		args[3] |= args[4] << 32;
		args[4] = 0;
		break;
	case IA32_CLONE:
		args[3] = (u32)regs[STP_DI];
		args[4] = (u32)regs[STP_SI];
		break;
	case IA32_STATFS64:
	case IA32_FSTATFS64:
		args[1] = args[2];
		break;
	case IA32_PREAD64:
	case IA32_PWRITE64:
		join_halves(args, 1 << 3);
		break;
	case IA32_TRUNCATE64:
	case IA32_FTRUNCATE64:
	case IA32_READAHEAD:
	case IA32_FADVISE64:
		join_halves(args, 1 << 1);
		break;
	case IA32_FADVISE64_64:
	case IA32_SYNC_FILE_RANGE:
		join_halves(args, 1 << 1 | 1 << 3);
		break;
	case IA32_FALLOCATE:
		join_halves(args, 1 << 2 | 1 << 4);
		break;
	case IA32_FANOTIFY_MARK:
		join_halves(args, 1 << 2);
		break;
	}
	return finish_32_bit_call(number, args);
}

/* execve() gives its return the number that it has for the new program. */
#define arch_may_be_compat(number, task_is_32_bit) (task_is_32_bit)
#define arch_was_compat(regs, task_is_32_bit) (task_is_32_bit)

#endif
