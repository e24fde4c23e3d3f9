/* The registers and stack of a probed x86 program: see providers/user/probed.h. */
#ifndef STP_CPU_UPROBE_H
#define STP_CPU_UPROBE_H

#include "cpu/breakpoints.h"
#include "cpu/registers.h"
#include "symbols/thread.h"

#define ARCH_BREAKPOINT 0xcc

static inline u32 arch_address_width(const u64 *regs)
{
	return stp_runs_64_bit(regs) ? 8 : 4;
}

static inline u64 arch_user_word(const u64 *regs, u64 address)
{
	return stp_user_word(address, arch_address_width(regs));
}

/* Where the return address is: at a function's entry, its tail calls and its return instructions;
 * or where it was, once the function has returned. */
static inline u64 arch_return_slot(const u64 *regs, bool has_returned)
{
	return regs[STP_SP] - (has_returned ? arch_address_width(regs) : 0);
}

static inline u64 arch_return_address(const u64 *regs, bool has_returned)
{
	u64 slot = arch_return_slot(regs, has_returned);

	return stp_undo_return_probe(arch_user_word(regs, slot), slot);
}

/* The stack pointer that a return instruction will leave. */
static inline u64 arch_stack_after_return(const u64 *regs, u64 popped)
{
	return regs[STP_SP] + arch_address_width(regs) + popped;
}

static inline u64 x86_rotated(u64 word, u32 bits)
{
	return word << bits | word >> (64 - bits);
}

/* A digest of the registers that a function hands on unchanged when it makes a tail call. */
static inline u64 arch_kept_registers(const u64 *regs)
{
	u64 digest = regs[STP_BX] ^ x86_rotated(regs[STP_BP], 11);

	if (!stp_runs_64_bit(regs))
		return digest ^ x86_rotated(regs[STP_SI], 22) ^ x86_rotated(regs[STP_DI], 33);
	return digest ^ x86_rotated(regs[STP_R12], 22) ^ x86_rotated(regs[STP_R13], 33) ^
	       x86_rotated(regs[STP_R14], 44) ^ x86_rotated(regs[STP_R15], 55);
}

/* Where the running goroutine's descriptor may be: compiled code keeps it in a register, and
 * assembly code finds it below the thread pointer.  0 when there are no more candidates. */
static inline u64 arch_goroutine(const u64 *regs, int candidate)
{
	if (!stp_runs_64_bit(regs) || candidate > 1)
		return 0;
	if (!candidate)
		return regs[STP_R14] ?: 1;
	return arch_user_word(regs, stp_own_thread_pointer() - 8);
}

static inline bool arch_jump_is_taken(const u64 *regs, u64 condition)
{
	u64 flags = regs[STP_FLAGS];
	bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	bool sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign != overflow;
	const bool tests[] = { overflow, carry,	 zero, carry || zero,
			       sign,	 parity, less, less || zero };
	u64 count = stp_runs_64_bit(regs) ? regs[STP_CX] : (u32)regs[STP_CX];

	switch (condition) {
	case STP_JUMP_ALWAYS:
		return true;
	case STP_JUMP_COUNT_ZERO:
		return !count;
	case STP_JUMP_COUNT_LEFT:
		return count != 1;
	default:
		return tests[condition / 2 % ARRAY_SIZE(tests)] != condition % 2;
	}
}

static inline u64 arch_jump_target(const u64 *regs, u64 operand, s64 displacement)
{
	u64 address = displacement;

	if (STP_JUMP_BASE(operand))
		address += regs[STP_JUMP_BASE(operand) - 1];
	if (STP_JUMP_INDEX(operand))
		address += regs[STP_JUMP_INDEX(operand) - 1] * STP_JUMP_SCALE(operand);
	if (!stp_runs_64_bit(regs))
		address = (u32)address;
	return STP_JUMP_IN_MEMORY(operand) ? arch_user_word(regs, address) : address;
}

/* The kernel may make a probed call without telling a shadow stack. */
static inline bool arch_holds_breakpoint(const u8 *code, u32 width, bool has_shadow_stack)
{
	const u8 *opcode = code + ((*code & 0xf0) == 0x40);

	if (has_shadow_stack &&
	    (*opcode == 0xe8 || (*opcode == 0xff && (opcode[1] & 0x38) == 0x10)))
		return false;
	return stp_holds_breakpoint(code, width == 8);
}

/* The kernel runs a probed instruction as the file has it, so it must not have been patched. */
static inline bool arch_is_as_stored(const u8 *mapped, const u8 *stored, u64 length)
{
	for (u64 i = 0; i < length; i++)
		if (mapped[i] != stored[i] && mapped[i] != ARCH_BREAKPOINT)
			return false;
	return length;
}

#ifdef CONFIG_X86_USER_SHADOW_STACK
#define arch_has_shadow_stack() (current->thread.features != 0)
#elif !defined(STP_BPF)
#define arch_has_shadow_stack() false
#endif

#endif
