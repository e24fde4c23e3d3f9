/* The words of x86-64's struct pt_regs, for code that includes no kernel header.  The translator
 * includes this too. */
#ifndef STP_CPU_REGISTERS_H
#define STP_CPU_REGISTERS_H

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

#define STP_RESULT STP_AX
#define STP_REGISTER_EXAMPLES "rax, eax, r8, rip or flags"

/* From the stack pointer at a function's entry to its first argument there. */
#define STP_STACKED_START(in_go) 8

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

/* -1 if they do not say. */
static inline int stp_interrupts_are_on(const unsigned long long *regs)
{
	return regs[STP_FLAGS] ? !!(regs[STP_FLAGS] & 0x200) : -1;
}

static inline void stp_put_syscall_argument(long long *regs, long long index, long long value)
{
	static const unsigned char slots[] = { STP_SYSCALL_REGISTERS };

	regs[slots[index]] = value;
}

/* Takes "ax", "rax" and "eax" alike.  Returns -1 for no such register. */
static inline int stp_slot_named(const char *name, int *bits)
{
	static const char names[STP_SLOTS][9] = {
		"r15", "r14", "r13", "r12", "bp",      "bx", "r11", "r10",   "r9", "r8", "ax",
		"cx",  "dx",  "si",  "di",  "orig_ax", "ip", "cs",  "flags", "sp", "ss",
	};

	*bits = name[0] == 'e' || !__builtin_strcmp(name, "orig_eax") ? 32 : 64;
	if (!__builtin_strcmp(name, "orig_rax") || !__builtin_strcmp(name, "orig_eax"))
		return STP_ORIG_AX;
	for (int slot = 0; slot < STP_SLOTS; slot++) {
		int segment = slot == STP_CS || slot == STP_SS;
		int prefixed = segment ? name[0] == 'x' : name[0] == 'r' || name[0] == 'e';

		if (!__builtin_strcmp(name, names[slot]) ||
		    (prefixed && names[slot][0] != 'r' &&
		     !__builtin_strcmp(name + 1, names[slot]))) {
			*bits = segment ? 16 : *bits;
			return slot;
		}
	}
	return -1;
}

#endif
