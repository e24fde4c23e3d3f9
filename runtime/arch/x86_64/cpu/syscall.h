/* How x86-64 passes system calls.  Context, for all: the sys_enter and sys_exit tracepoints. */
#ifndef STP_CPU_SYSCALL_H
#define STP_CPU_SYSCALL_H

#include <linux/thread_info.h>
#include <asm/ptrace.h>

#include "cpu/syscall_32.h"

/* Of this call, not of the program: 64-bit code may use `int $0x80`. */
static __always_inline bool arch_call_is_compat(void)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && (current_thread_info()->status & TS_COMPAT);
}

/* The kernel ignores the upper half. */
static __always_inline int arch_call_number(const struct pt_regs *regs)
{
	return regs->orig_ax;
}

static __always_inline void arch_native_arguments(const struct pt_regs *regs, u64 *args)
{
	args[0] = regs->di;
	args[1] = regs->si;
	args[2] = regs->dx;
	args[3] = regs->r10;
	args[4] = regs->r8;
	args[5] = regs->r9;
}

#endif
