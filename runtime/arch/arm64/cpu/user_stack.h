/* Reading a user stack on arm64.  Context: any. */
#ifndef STP_CPU_USER_STACK_H
#define STP_CPU_USER_STACK_H

#include "cpu/registers.h"
#include "cpu/signatures.h"
#include "cpu/unwind.h"
#include "stp_stacks.h"
#include "symbols/thread.h"

/* Returns the size of a word. */
static inline u32 arch_load_registers(u64 values[ARCH_REGISTERS], const u64 *regs)
{
	memcpy(values, regs, ARCH_REGISTERS * sizeof(*values));
	if (stp_runs_64_bit(regs))
		return 8;
	for (u32 i = 0; i < 15; i++)
		values[arch_register_of_32_bit(i)] = (u32)regs[i];
	return 4;
}

/* The first eight bytes of the code that a signal handler returns to, which calls rt_sigreturn; and
 * of that which a thread of musl's returns to, which calls exit. */
#define ARCH_END_OF_SIGNAL 0xd4000001d2801168
#define ARCH_END_OF_THREAD 0xd4000001d2800ba8

/* No table describes the first.  The interrupted registers follow a siginfo, and the start of a
 * ucontext. */
static inline const struct stp_unwind_rule *arch_signal_rule(void)
{
#define A64_SAVED(number)                                                                          \
	{                                                                                          \
		312 + 8 * (number), 0, STP_AT_POINTER, ARCH_STACK_POINTER                          \
	}
	static const struct stp_unwind_rule rule = { A64_SAVED(STP_SP),
						     A64_SAVED(STP_IP),
						     { A64_SAVED(STP_FP), A64_SAVED(STP_LR) },
						     .is_signal = 1 };

	return &rule;
}

/* A return address as the code has it, from one that was read by `at` in a frame.  Its low
 * bit says only that the code is Thumb. */
static inline u64 arch_real_return(u64 address, u64 frame, const struct stp_location *at)
{
	return stp_undo_return_probe(arch_unsigned(address) & ~1ULL, frame);
}

#endif
