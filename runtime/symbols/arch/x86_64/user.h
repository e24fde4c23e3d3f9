/* Reading a user stack on x86-64.  Context: any. */
#ifndef STP_SYMBOLS_ARCH_USER_H
#define STP_SYMBOLS_ARCH_USER_H

#include "arch/x86_registers.h"
#include "symbols/arch/x86_64/registers.h"
#include "symbols/thread.h"

static inline u64 arch_user_ip(const u64 *regs)
{
	return regs[STP_IP];
}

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

#endif
