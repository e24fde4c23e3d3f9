/* The registers that user stacks are unwound with, on arm64, by their DWARF numbers.  The loader
 * includes this too. */
#ifndef STP_CPU_UNWIND_H
#define STP_CPU_UNWIND_H

#define ARCH_FRAME_POINTER 29
#define ARCH_LINK_REGISTER 30
#define ARCH_STACK_POINTER 31
#define ARCH_INSTRUCTION_POINTER 32
#define ARCH_REGISTERS 33

/* The nth of STP_KEPT_REGISTERS.  A signal may stop a function that has its caller in lr. */
#define ARCH_KEPT_REGISTER(n) ((n) ? ARCH_LINK_REGISTER : ARCH_FRAME_POINTER)

/* The step of call frame information that says whether the return address is signed. */
#define ARCH_CFA_TOGGLES_SIGNING 0x2d

/* 32-bit code has its stack pointer and link in r13 and r14.  Thumb's frame pointer is r7. */
static inline unsigned int arch_register_of_32_bit(unsigned long long number)
{
	return number == 7    ? ARCH_FRAME_POINTER
	       : number == 13 ? ARCH_STACK_POINTER
	       : number == 14 ? ARCH_LINK_REGISTER
	       : number < 13  ? number
			      : ARCH_REGISTERS;
}

#endif
