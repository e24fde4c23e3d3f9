/* Reading a user stack on x86-64.  Context: any. */
#ifndef STP_SYMBOLS_ARCH_USER_H
#define STP_SYMBOLS_ARCH_USER_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "stp_stacks.h"
#include "symbols/arch/x86_64/registers.h"

/* Returns the size of a word. */
static inline u32 arch_load_registers(u64 values[ARCH_REGISTERS], struct pt_regs *regs)
{
	const u64 all[ARCH_REGISTERS] = { regs->ax,  regs->dx,	regs->cx,  regs->bx,  regs->si,
					  regs->di,  regs->bp,	regs->sp,  regs->r8,  regs->r9,
					  regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
					  regs->r15, regs->ip };

	memcpy(values, all, sizeof(all));
	return user_64bit_mode(regs) ? 8 : 4;
}

/* Refuses while the page tables are being switched. */
static inline bool arch_read_user_word(u64 address, u32 size, u64 *word)
{
	*word = 0;
	return !copy_from_user_nmi(word, (const void __user *)address, size);
}

/* Whether it is the code that a signal handler returns to, which calls rt_sigreturn. */
static inline bool arch_ends_signal(u64 address)
{
	u64 code;

	return arch_read_user_word(address, sizeof(code), &code) && code == 0x0f0000000fc0c748;
}

#endif
