/* The registers and stack of a probed x86 program.  Context: the probed thread; it may sleep. */
#ifndef STP_ARCH_UPROBE_H
#define STP_ARCH_UPROBE_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "arch/x86_breakpoints.h"

#define ARCH_POINTER_REGISTERS 7

/* Those that pass arguments, and the one that carries results and most markers' first argument. */
static inline void arch_likely_pointers(const struct pt_regs *regs, bool in_go,
					unsigned long *values)
{
	values[0] = regs->di;
	values[1] = regs->si;
	values[2] = in_go ? regs->bx : regs->dx;
	values[3] = regs->cx;
	values[4] = regs->r8;
	values[5] = regs->r9;
	values[6] = regs->ax;
}

static inline u32 arch_address_width(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

/* 0 if it cannot be read. */
static inline unsigned long arch_user_word(struct pt_regs *regs, unsigned long address)
{
	const void __user *word = (const void __user *)address;
	unsigned long wide = 0;
	u32 narrow = 0;

	if (user_64bit_mode(regs))
		return get_user(wide, (const unsigned long __user *)word) ? 0 : wide;
	return get_user(narrow, (const u32 __user *)word) ? 0 : narrow;
}

/* Where the return address is: at a function's entry, its tail calls and its return instructions;
 * or where it was, once the function has returned. */
static inline unsigned long arch_return_slot(struct pt_regs *regs, bool has_returned)
{
	return regs->sp - (has_returned ? arch_address_width(regs) : 0);
}

/* The stack pointer that a return instruction will leave. */
static inline unsigned long arch_stack_after_return(struct pt_regs *regs, u64 popped)
{
	return regs->sp + arch_address_width(regs) + popped;
}

/* A digest of the registers that a function hands on unchanged when it makes a tail call. */
static inline u64 arch_kept_registers(struct pt_regs *regs)
{
	u64 digest = regs->bx ^ rol64(regs->bp, 11);

	if (!user_64bit_mode(regs))
		return digest ^ rol64(regs->si, 22) ^ rol64(regs->di, 33);
	return digest ^ rol64(regs->r12, 22) ^ rol64(regs->r13, 33) ^ rol64(regs->r14, 44) ^
	       rol64(regs->r15, 55);
}

/* Where the running goroutine's descriptor may be: compiled code keeps it in a register, and
 * assembly code finds it below the thread pointer.  0 when there are no more candidates. */
static inline unsigned long arch_goroutine(struct pt_regs *regs, int candidate)
{
	if (!user_64bit_mode(regs) || candidate > 1)
		return 0;
	if (!candidate)
		return regs->r14 ?: 1;
	return arch_user_word(regs, current->thread.fsbase - 8);
}

static inline bool arch_jump_is_taken(struct pt_regs *regs, u64 condition)
{
	bool overflow = regs->flags & X86_EFLAGS_OF, carry = regs->flags & X86_EFLAGS_CF;
	bool zero = regs->flags & X86_EFLAGS_ZF, sign = regs->flags & X86_EFLAGS_SF;
	bool parity = regs->flags & X86_EFLAGS_PF, less = sign != overflow;
	const bool tests[] = { overflow, carry,	 zero, carry || zero,
			       sign,	 parity, less, less || zero };
	u64 count = user_64bit_mode(regs) ? regs->cx : (u32)regs->cx;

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

static inline unsigned long arch_jump_target(struct pt_regs *regs, u64 operand, s64 displacement)
{
	const unsigned long *slots = (const unsigned long *)regs;
	unsigned long address = displacement;

	if (STP_JUMP_BASE(operand))
		address += slots[STP_JUMP_BASE(operand) - 1];
	if (STP_JUMP_INDEX(operand))
		address += slots[STP_JUMP_INDEX(operand) - 1] * STP_JUMP_SCALE(operand);
	if (!user_64bit_mode(regs))
		address = (u32)address;
	return STP_JUMP_IN_MEMORY(operand) ? arch_user_word(regs, address) : address;
}

static inline bool arch_holds_breakpoint(struct pt_regs *regs, const u8 *code)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	const u8 *opcode = code + ((*code & 0xf0) == 0x40);

	/* The kernel may make a probed call without telling the shadow stack. */
	if (current->thread.features &&
	    (*opcode == 0xe8 || (*opcode == 0xff && (opcode[1] & 0x38) == 0x10)))
		return false;
#endif
	return stp_holds_breakpoint(code, user_64bit_mode(regs));
}

#endif
