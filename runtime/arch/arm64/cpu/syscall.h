/* How arm64 passes system calls.  Context, for all: the sys_enter and sys_exit tracepoints. */
#ifndef STP_CPU_SYSCALL_H
#define STP_CPU_SYSCALL_H

#include <linux/compat.h>
#include <asm/ptrace.h>

#include "cpu/syscall_32.h"

static __always_inline bool arch_call_is_compat(void)
{
	return IS_ENABLED(CONFIG_COMPAT) && test_thread_flag(TIF_32BIT);
}

static __always_inline int arch_call_number(const struct pt_regs *regs)
{
	return regs->syscallno;
}

/* The result takes the place of x0. */
static __always_inline void arch_native_arguments(const struct pt_regs *regs, u64 *args)
{
	args[0] = regs->orig_x0;
	args[1] = regs->regs[1];
	args[2] = regs->regs[2];
	args[3] = regs->regs[3];
	args[4] = regs->regs[4];
	args[5] = regs->regs[5];
}

#endif
