/* The registers that user stacks are unwound with, on x86-64, by their DWARF numbers.  The loader
 * includes this too. */
#ifndef STP_CPU_UNWIND_H
#define STP_CPU_UNWIND_H

#define ARCH_FRAME_POINTER 6
#define ARCH_STACK_POINTER 7
#define ARCH_INSTRUCTION_POINTER 16
#define ARCH_REGISTERS 17
#define ARCH_LINK_REGISTER ARCH_REGISTERS /* it has none */

/* The nth of STP_KEPT_REGISTERS.  The dynamic linker's trampoline bases its frame on rbx. */
#define ARCH_KEPT_REGISTER(n) ((n) ? 3 : ARCH_FRAME_POINTER)

/* The step of call frame information that says whether the return address is signed. */
#define ARCH_CFA_TOGGLES_SIGNING (-1)

/* 32-bit code numbers them in another order. */
static inline unsigned int arch_register_of_32_bit(unsigned long long number)
{
	static const unsigned char wide[] = { 0, 2, 1, 3, 7, 6, 4, 5, 16 };

	return number < sizeof(wide) ? wide[number] : ARCH_REGISTERS;
}

#endif
