/* The registers that user stacks are unwound with, on x86-64, by their DWARF numbers.  The loader
 * includes this too. */
#ifndef STP_SYMBOLS_ARCH_REGISTERS_H
#define STP_SYMBOLS_ARCH_REGISTERS_H

#define ARCH_FRAME_POINTER 6
#define ARCH_STACK_POINTER 7
#define ARCH_INSTRUCTION_POINTER 16
#define ARCH_REGISTERS 17

/* The nth of STP_KEPT_REGISTERS.  The dynamic linker's trampoline bases its frame on rbx. */
#define ARCH_KEPT_REGISTER(n) ((n) ? 3 : ARCH_FRAME_POINTER)

/* 32-bit code numbers them in another order. */
static inline unsigned int arch_register_of_32_bit(unsigned long long number)
{
	static const unsigned char wide[] = { 0, 2, 1, 3, 7, 6, 4, 5, 16 };

	return number < sizeof(wide) ? wide[number] : ARCH_REGISTERS;
}

#endif
