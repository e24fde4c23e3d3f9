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

/* Whether it is the code that a signal handler returns to, which calls rt_sigreturn. */
static inline bool arch_ends_signal(u64 address)
{
	u64 code;

	return stp_read_user_word(address, sizeof(code), &code) && code == 0x0f0000000fc0c748;
}

/* The C library's tables describe that code. */
static inline const struct stp_unwind_rule *arch_signal_rule(u64 address)
{
	return NULL;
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
