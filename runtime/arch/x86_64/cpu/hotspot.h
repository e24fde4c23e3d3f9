/* The registers of HotSpot's interpreter on x86-64, at the entry of a C function that it calls. */
#ifndef STP_CPU_HOTSPOT_H
#define STP_CPU_HOTSPOT_H

#include "cpu/registers.h"
#include "interpreters/text.h"

#define HOTSPOT_METHOD STP_SI /* the second argument */
#define HOTSPOT_LOCALS STP_R14
#define HOTSPOT_BYTECODE STP_R13

/* For a stack, by their DWARF numbers: the register in which a caller passes its stack pointer, and
 * that of the bytecode.  Then how far under the frame pointer the latter is saved. */
#define HOTSPOT_DWARF_CALLER_SP 13
#define HOTSPOT_DWARF_BYTECODE 13
#define HOTSPOT_SAVED_BYTECODE 64

static inline u64 hotspot_caller(struct stp_context *c, const u64 *regs)
{
	return stp_user_number(c, regs[STP_SP], sizeof(u64));
}

/* Where it has aligned the stack for the call, its next instruction undoes that. */
static inline u64 hotspot_top(struct stp_context *c, const u64 *regs)
{
	const u32 add_8_to_sp = 0x08c48348;

	return regs[STP_SP] +
	       (stp_user_number(c, hotspot_caller(c, regs), 4) == add_8_to_sp ? 16 : 8);
}

#endif
