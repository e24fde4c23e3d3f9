/* How a 32-bit Arm program passes system calls.  Context: the sys_enter and sys_exit tracepoints.
 */
#ifndef STP_CPU_SYSCALL_32_H
#define STP_CPU_SYSCALL_32_H

#include "cpu/registers.h"
#include "providers/syscall_32.h"

enum {
	ARM_EXECVE = 11,
	ARM_EXECVEAT = 387,
	ARM_PREAD64 = 180,
	ARM_PWRITE64 = 181,
	ARM_TRUNCATE64 = 193,
	ARM_FTRUNCATE64 = 194,
	ARM_READAHEAD = 225,
	ARM_STATFS64 = 266,
	ARM_FSTATFS64 = 267,
	ARM_FADVISE64_64 = 270,
	ARM_SYNC_FILE_RANGE = 341,
	ARM_FALLOCATE = 352,
	ARM_PREADV = 361,
	ARM_PWRITEV = 362,
	ARM_FANOTIFY_MARK = 368,
	ARM_PREADV2 = 392,
	ARM_PWRITEV2 = 393,
};

/* A 64-bit argument starts in an even register.  This moves the word before it to the end. */
static inline void join_pairs(u64 *args, u32 spare, u32 pairs)
{
	u64 word = args[spare];

	for (u32 i = spare; i < 5; i++)
		args[i] = args[i + 1];
	args[5] = word;
	join_halves(args, (pairs == 2 ? 5 : 1) << spare);
}

/* Fills in the arguments as the native call takes them, and returns the slot. */
static inline u32 arch_compat_call(const u64 *regs, u32 number, u64 *args)
{
	for (u32 i = 0; i < 6; i++)
		args[i] = (u32)regs[i ?: STP_ORIG_X0];

	switch (number) {
	case ARM_PREADV:
	case ARM_PWRITEV:
	case ARM_PREADV2:
	case ARM_PWRITEV2:
		args[3] |= args[4] << 32;
		args[4] = 0;
		break;
	case ARM_STATFS64:
	case ARM_FSTATFS64:
		args[1] = args[2];
		break;
	case ARM_PREAD64:
	case ARM_PWRITE64:
		join_pairs(args, 3, 1);
		break;
	case ARM_TRUNCATE64:
	case ARM_FTRUNCATE64:
	case ARM_READAHEAD:
		join_pairs(args, 1, 1);
		break;
	case ARM_FADVISE64_64:
	case ARM_SYNC_FILE_RANGE:
		join_pairs(args, 1, 2);
		break;
	case ARM_FALLOCATE:
		join_halves(args, 1 << 2 | 1 << 4);
		break;
	case ARM_FANOTIFY_MARK:
		join_halves(args, 1 << 2);
		break;
	}
	return finish_32_bit_call(number, args);
}

/* A call returns with its number still in x8 or r7, but for an execve() that has worked.  That
 * keeps the number that it had for the old program, which may have been of the other width. */
#define arch_may_be_compat(number, task_is_32_bit)                                                 \
	((task_is_32_bit) || (number) == ARM_EXECVE || (number) == ARM_EXECVEAT)

static inline __attribute__((__always_inline__)) bool arch_was_compat(const u64 *regs,
								      bool task_is_32_bit)
{
	s32 number = (s32)regs[STP_SYSCALLNO];

	if (__builtin_expect(!regs[task_is_32_bit ? 7 : STP_X8] && number > 0, 0))
		return arch_may_be_compat(number, false);
	return task_is_32_bit;
}

#endif
