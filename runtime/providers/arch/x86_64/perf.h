/* The registers that come with a performance event. */
#ifndef STP_PROVIDERS_ARCH_PERF_H
#define STP_PROVIDERS_ARCH_PERF_H

#include <asm/processor-flags.h>
#include <asm/ptrace.h>

/* An event that the kernel raises by a call has only a sketch of them, which no unwinder can start
 * from.  Context: any. */
static inline bool arch_are_real_registers(const struct pt_regs *regs)
{
	return regs && regs->flags & X86_EFLAGS_FIXED;
}

#endif
