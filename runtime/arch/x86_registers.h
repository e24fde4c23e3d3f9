/* The words of x86-64's struct pt_regs, for code that includes no kernel header.  The translator
 * includes this too. */
#ifndef STP_ARCH_X86_REGISTERS_H
#define STP_ARCH_X86_REGISTERS_H

enum stp_slot {
	STP_R15,
	STP_R14,
	STP_R13,
	STP_R12,
	STP_BP,
	STP_BX,
	STP_R11,
	STP_R10,
	STP_R9,
	STP_R8,
	STP_AX,
	STP_CX,
	STP_DX,
	STP_SI,
	STP_DI,
	STP_ORIG_AX,
	STP_IP,
	STP_CS,
	STP_FLAGS,
	STP_SP,
	STP_SS,
	STP_SLOTS,
};

#define STP_REGISTER_ARGUMENTS 6

/* Initialisers: the slots of a function's arguments, in C and in Go, of a system call's, and of
 * DWARF's register numbers. */
#define STP_ARGUMENT_SLOTS STP_DI, STP_SI, STP_DX, STP_CX, STP_R8, STP_R9
#define STP_GO_ARGUMENT_SLOTS                                                                      \
	STP_AX, STP_BX, STP_CX, STP_DI, STP_SI, STP_R8, STP_R9, STP_R10, STP_R11
#define STP_SYSCALL_REGISTERS STP_DI, STP_SI, STP_DX, STP_R10, STP_R8, STP_R9
#define STP_DWARF_SLOTS                                                                            \
	STP_AX, STP_DX, STP_CX, STP_BX, STP_SI, STP_DI, STP_BP, STP_SP, STP_R8, STP_R9, STP_R10,   \
		STP_R11, STP_R12, STP_R13, STP_R14, STP_R15, STP_IP
#define STP_DWARF_SLOTS_32 STP_AX, STP_CX, STP_DX, STP_BX, STP_SP, STP_BP, STP_SI, STP_DI, STP_IP

/* Those that pass arguments, in C or in Go, and the one that carries results and most markers'
 * first argument. */
#define STP_POINTER_SLOTS(in_go)                                                                   \
	STP_DI, STP_SI, (in_go) ? STP_BX : STP_DX, STP_CX, STP_R8, STP_R9, STP_AX

static inline int stp_are_users(const unsigned long long *regs)
{
	return regs[STP_CS] & 3;
}

/* Of a program's registers.  The second segment is Xen's. */
static inline int stp_runs_64_bit(const unsigned long long *regs)
{
	return (unsigned short)regs[STP_CS] == 0x33 || (unsigned short)regs[STP_CS] == 0xe033;
}

#endif
