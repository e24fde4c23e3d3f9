/* Reading a user stack on x86-64.  Context: any. */
#ifndef STP_CPU_USER_STACK_H
#define STP_CPU_USER_STACK_H

#include "cpu/registers.h"
#include "cpu/unwind.h"
#include "stp_stacks.h"
#include "symbols/thread.h"

/* Returns the size of a word. */
static inline u32 arch_load_registers(u64 values[ARCH_REGISTERS], const u64 *regs)
{
	static const u8 slots[ARCH_REGISTERS] = { STP_DWARF_SLOTS };

	_Pragma("GCC unroll 17") for (int i = 0; i < ARCH_REGISTERS; i++) values[i] =
		regs[slots[i]];
	return stp_runs_64_bit(regs) ? 8 : 4;
}

/* The first eight bytes of the code that a signal handler returns to, which calls rt_sigreturn; and
 * of that which a thread of musl's returns to, which calls exit. */
#define ARCH_END_OF_SIGNAL 0x0f0000000fc0c748
#define ARCH_END_OF_THREAD 0x050f3cb0c031c789

/* Only glibc's tables describe the first.  The interrupted registers are in a ucontext, which is at
 * the top of the stack. */
static inline const struct stp_unwind_rule *arch_signal_rule(void)
{
#define X86_SAVED(number)                                                                          \
	{                                                                                          \
		40 + 8 * (number), 0, STP_AT_POINTER, ARCH_STACK_POINTER                           \
	}
	static const struct stp_unwind_rule rule = { .frame = X86_SAVED(15),
						     .return_address = X86_SAVED(16),
						     .kept = { X86_SAVED(10), X86_SAVED(11) },
						     .is_signal = 1 };

	return &rule;
}

/* A return address as the code has it, from one that was read by `at` in a frame. */
static inline u64 arch_real_return(u64 address, u64 frame, const struct stp_location *at)
{
	return stp_undo_return_probe(address, frame + at->offset);
}

static inline u64 arch_unsigned(u64 address)
{
	return address;
}

#endif
