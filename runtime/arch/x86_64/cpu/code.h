/* What the probes on code must know of x86-64. */
#ifndef STP_CPU_CODE_H
#define STP_CPU_CODE_H

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>

#include "compat/ftrace.h"

/* sys_read is __x64_sys_read. */
#define ARCH_SYSCALL_PREFIX "__x64_"

/* Whether a kretprobe's handler can hook the return of any function: see providers/returns.c. */
#define ARCH_SHARES_KRETPROBES IS_ENABLED(CONFIG_KRETPROBE_ON_RETHOOK)

/* A call leaves its return address at the top of the stack. */
#define ARCH_PUSHES_RETURNS 1

/* A watchpoint traps after the access, so the code can simply go on. */
#define ARCH_WATCHPOINTS_NEED_A_STEP 0

/* Where a probe at `address` really goes: past an endbr64, which must stay, or what the kernel
 * has sealed one with.  Context, down to arch_kprobe_would_overrun(): process. */
static inline unsigned long arch_hook_address(unsigned long address)
{
	u32 word;

	if (!IS_ENABLED(CONFIG_X86_KERNEL_IBT) ||
	    copy_from_kernel_nofault(&word, (void *)address, sizeof(word)))
		return address;
	/* Complemented, or this comparison would itself hold an endbr64. */
	word = ~word;
	OPTIMIZER_HIDE_VAR(word);
	if (word == ~0xfa1e0ff3U || word == ~0x001f0f66U || word == ~0xd6401f0fU)
		return address + sizeof(word);
	return address;
}

static inline bool holds_ftrace_nop(unsigned long address)
{
	/* Older kernels choose by the processor. */
	static const u8 nop[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 },
			other[] = { 0x66, 0x66, 0x66, 0x66, 0x90 };
	u8 code[sizeof(nop)];

	return !copy_from_kernel_nofault(code, (void *)address, sizeof(code)) &&
	       (!memcmp(code, nop, sizeof(nop)) || !memcmp(code, other, sizeof(other)));
}

/* The no-op or the call that ftrace keeps at an entry, or 0.  Only ftrace knows for sure. */
static inline unsigned long arch_ftrace_site(unsigned long address)
{
	u8 first;

	if (copy_from_kernel_nofault(&first, (void *)address, 1))
		return 0;
	return first == 0xe8 || first == 0xcc || holds_ftrace_nop(address) ? address : 0;
}

#define ARCH_OVERRUN_REASON                                                                        \
	"a breakpoint in a module's last function could crash this kernel; probe a caller, or a "  \
	"function that it calls"

/* Registering a breakpoint has the kernel decode the whole function, and it takes a module's last
 * one to reach the end of the page.  Decoding that padding can run into the next page, and where
 * that is not mapped, the kernel oopses. */
static inline bool arch_kprobe_would_overrun(unsigned long address)
{
	char symbol[KSYM_SYMBOL_LEN];
	unsigned long offset, size;
	const char *extent;
	u8 byte;

	if (address < MODULES_VADDR)
		return false;
	sprint_symbol(symbol, address);
	extent = strchr(symbol, '+');
	if (!extent || sscanf(extent, "+%lx/%lx", &offset, &size) != 2 ||
	    (offset <= 4 && holds_ftrace_nop(address)))
		return false;
	return copy_from_kernel_nofault(&byte, (void *)(address - offset + size), 1);
}

/* Has the kretprobe catch the return of the calling function, as a probe at its entry would. */
static __always_inline void arch_catch_own_return(struct kprobe *kprobe, struct pt_regs *regs)
{
	regs->sp = (unsigned long)__builtin_frame_address(0) + sizeof(long);
	kprobe->pre_handler(kprobe, regs);
	barrier(); /* no tail call */
}

static __always_inline bool arch_interrupts_were_off(const struct pt_regs *regs)
{
	return !(regs->flags & X86_EFLAGS_IF);
}

/* Where a callback keeps its struct pt_regs, if ftrace does not. */
struct arch_ftrace_room {
};

/* Without FTRACE_OPS_FL_SAVE_REGS, only the arguments, ax, bp, sp and ip are filled in. */
static __always_inline struct pt_regs *
arch_ftrace_registers(struct arch_ftrace_room *room, stp_ftrace_regs *saved, unsigned long address)
{
	return (struct pt_regs *)saved;
}

static __always_inline void arch_ftrace_resume(const struct pt_regs *regs, stp_ftrace_regs *saved)
{
}

/* A performance event that the kernel raises by a call has only a sketch of them, which no unwinder
 * can start from. */
static inline bool arch_are_real_registers(const struct pt_regs *regs)
{
	return regs && regs->flags & X86_EFLAGS_FIXED;
}

#endif
