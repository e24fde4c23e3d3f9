/* The registers of a probed x86 program. */
#ifndef STP_ARCH_UPROBE_H
#define STP_ARCH_UPROBE_H

#include <linux/ptrace.h>

#define ARCH_POINTER_REGISTERS 7

/* Those that pass arguments, and the one that carries results and most markers' first argument. */
static inline void arch_likely_pointers(const struct pt_regs *regs, unsigned long *values)
{
	values[0] = regs->di;
	values[1] = regs->si;
	values[2] = regs->dx;
	values[3] = regs->cx;
	values[4] = regs->r8;
	values[5] = regs->r9;
	values[6] = regs->ax;
}

static inline u32 arch_address_width(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

/* At a return, which has popped the return address. */
static inline unsigned long arch_stack_at_entry(struct pt_regs *regs)
{
	return regs->sp - arch_address_width(regs);
}

#endif
