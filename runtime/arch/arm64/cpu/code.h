/* What the probes on code must know of arm64. */
#ifndef STP_CPU_CODE_H
#define STP_CPU_CODE_H

#include <linux/kprobes.h>
#include <linux/uaccess.h>

#include "compat/ftrace.h"
#include "compat/kprobes.h"
#include "cpu/instructions.h"
#include "cpu/registers.h"

/* sys_read is __arm64_sys_read. */
#define ARCH_SYSCALL_PREFIX "__arm64_"

/* So a string is no kprobe_opcode_t *. */
#define ARCH_OPCODES_ARE_WORDS 1

/* Whether a kretprobe's handler can hook the return of any function: see providers/returns.c. */
#ifdef STP_RETURNS_BY_FRAME
#define ARCH_SHARES_KRETPROBES 1
#else
#define ARCH_SHARES_KRETPROBES 0
#endif

#define ARCH_PUSHES_RETURNS 0

/* A watchpoint traps before the access, and would again for ever. */
#define ARCH_WATCHPOINTS_NEED_A_STEP 1

/* A breakpoint is as good a landing pad as the instruction that it replaces. */
static inline unsigned long arch_hook_address(unsigned long address)
{
	return address;
}

/* The no-op or the call that ftrace keeps near an entry, or 0.  Context: process. */
static inline unsigned long arch_ftrace_site(unsigned long address)
{
	u32 code[3];

	if (copy_from_kernel_nofault(code, (void *)address, sizeof(code)) ||
	    !a64_ftrace_offset(code))
		return 0;
	return address + a64_ftrace_offset(code);
}

#define ARCH_OVERRUN_REASON "the kernel refused it"

static inline bool arch_kprobe_would_overrun(unsigned long address)
{
	return false;
}

/* Has the kretprobe catch a return, as a probe at an entry would, and then makes that return. */
static __always_inline void arch_catch_own_return(struct kprobe *kprobe, struct pt_regs *regs)
{
	regs->regs[STP_FP] = (unsigned long)__builtin_frame_address(0);
	asm volatile("adr %0, .Lstp_caught" : "=r"(regs->regs[STP_LR]));
	kprobe->pre_handler(kprobe, regs);
	asm volatile("mov x30, %0; ret; .Lstp_caught:"
		     :
		     : "r"(regs->regs[STP_LR])
		     : "x30", "memory");
}

static __always_inline bool arch_interrupts_were_off(const struct pt_regs *regs)
{
	return regs->pstate & PSR_I_BIT;
}

/* Where a callback keeps its struct pt_regs. */
struct arch_ftrace_room {
	struct pt_regs regs;
};

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
struct a64_ftrace_regs {
	u64 regs[STP_X8 + 1], unused, fp, lr, sp, pc;
};
#else
struct a64_ftrace_regs {
	u64 regs[STP_FP], fp, lr, sp, pc;
};
#endif

/* Without FTRACE_OPS_FL_SAVE_REGS, only x0 to x8, fp, lr, sp and pc are filled in. */
static __always_inline struct pt_regs *
arch_ftrace_registers(struct arch_ftrace_room *room, stp_ftrace_regs *saved, unsigned long address)
{
	const struct a64_ftrace_regs *from = (const void *)saved;
	struct pt_regs *regs = &room->regs;

	__builtin_memcpy(regs->regs, from->regs, sizeof(from->regs));
	regs->regs[STP_FP] = from->fp;
	regs->regs[STP_LR] = from->lr;
	regs->sp = from->sp;
	regs->pc = address;
	regs->pstate = PSR_MODE_EL1h;
	return regs;
}

/* A handler may have changed an argument, and catching the return changes lr. */
static __always_inline void arch_ftrace_resume(const struct pt_regs *regs, stp_ftrace_regs *saved)
{
	struct a64_ftrace_regs *to = (void *)saved;

	__builtin_memcpy(to->regs, regs->regs, sizeof(to->regs));
	to->lr = regs->regs[STP_LR];
}

/* A performance event that the kernel raises by a call has only a sketch of them, which no unwinder
 * can start from. */
static inline bool arch_are_real_registers(const struct pt_regs *regs)
{
	return regs && (user_mode(regs) || regs->regs[STP_LR]);
}

#endif
