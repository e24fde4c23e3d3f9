/* The words of arm64's struct pt_regs, for code that includes no kernel header.  The translator
 * includes this too. */
#ifndef STP_CPU_REGISTERS_H
#define STP_CPU_REGISTERS_H

enum stp_slot {
	STP_X8 = 8, /* each xN is N */
	STP_GOROUTINE = 28,
	STP_FP,
	STP_LR,
	STP_SP,
	STP_IP,
	STP_FLAGS,
	STP_ORIG_X0, /* perf gives none from here on */
	STP_SYSCALLNO,
	STP_SLOTS,
};

#define STP_RESULT 0
#define STP_REGISTER_EXAMPLES "x0, w0, fp, lr, sp, pc or pstate"

/* From the stack pointer at a function's entry to its first argument there. */
#define STP_STACKED_START(in_go) ((in_go) ? 8 : 0)

/* Initialisers: the slots of a function's arguments, in C and in Go, of a system call's, and of
 * DWARF's register numbers. */
#define STP_ARGUMENT_SLOTS 0, 1, 2, 3, 4, 5, 6, 7
#define STP_GO_ARGUMENT_SLOTS STP_ARGUMENT_SLOTS, 8, 9, 10, 11, 12, 13, 14, 15
#define STP_SYSCALL_REGISTERS STP_ORIG_X0, 1, 2, 3, 4, 5
#define STP_DWARF_SLOTS                                                                            \
	STP_GO_ARGUMENT_SLOTS, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, STP_FP, STP_LR, \
		STP_SP, STP_IP

/* Those that pass arguments and results, and most markers' arguments. */
#define STP_POINTER_SLOTS(in_go) STP_ARGUMENT_SLOTS

static inline int stp_are_users(const unsigned long long *regs)
{
	return !(regs[STP_FLAGS] & 0xf);
}

/* Of a program's registers. */
static inline int stp_runs_64_bit(const unsigned long long *regs)
{
	return !(regs[STP_FLAGS] & 0x10);
}

static inline int stp_interrupts_are_on(const unsigned long long *regs)
{
	return !(regs[STP_FLAGS] & 0x80);
}

/* The call takes its first from x0, and a restart from the copy. */
static inline void stp_put_syscall_argument(long long *regs, long long index, long long value)
{
	regs[index] = value;
	if (!index)
		regs[STP_ORIG_X0] = value;
}

/* Returns -1 for no such register. */
static inline int stp_slot_named(const char *name, int *bits)
{
	static const char names[][10] = {
		"fp", "lr", "sp", "pc", "pstate", "orig_x0", "syscallno"
	};
	int number = 0, length = 1;

	for (int slot = STP_FP; slot < STP_SLOTS; slot++) {
		*bits = slot == STP_SYSCALLNO ? 32 : 64;
		if (!__builtin_strcmp(name, names[slot - STP_FP]))
			return slot;
	}
	if (name[0] != 'x' && name[0] != 'w')
		return -1;
	*bits = name[0] == 'w' ? 32 : 64;
	for (; length < 3 && name[length] >= '0' && name[length] <= '9'; length++)
		number = 10 * number + name[length] - '0';
	return length > 1 && !name[length] && number <= STP_LR ? number : -1;
}

#endif
