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

/* A function's first instruction, and one that has set up its frame pointer. */
static inline void arch_plain_rule(struct stp_unwind_rule *rule, s32 word, bool at_entry)
{
	*rule = (struct stp_unwind_rule){
		.frame = { .kind = STP_AT_VALUE, .reg = ARCH_STACK_POINTER, .offset = word },
		.return_address = { .kind = STP_AT_FRAME, .offset = -word },
	};
	if (at_entry)
		return;
	rule->frame.reg = ARCH_FRAME_POINTER;
	rule->frame.offset = 2 * word;
	rule->kept[0] = (struct stp_location){ .kind = STP_AT_FRAME, .offset = -2 * word };
	rule->kept[1].kind = STP_AT_NOWHERE;
}

#endif
