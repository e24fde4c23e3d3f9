/* The registers of HotSpot's interpreter on arm64, at the entry of a C function that it calls. */
#ifndef STP_CPU_HOTSPOT_H
#define STP_CPU_HOTSPOT_H

#include "cpu/registers.h"
#include "interpreters/text.h"

#define HOTSPOT_METHOD 1 /* the second argument */
#define HOTSPOT_LOCALS 24
#define HOTSPOT_BYTECODE 22

/* For a stack, by their DWARF numbers: the register in which a caller passes its stack pointer, and
 * that of the bytecode.  Then how far under the frame pointer the latter is saved. */
#define HOTSPOT_DWARF_CALLER_SP 13
#define HOTSPOT_DWARF_BYTECODE HOTSPOT_BYTECODE
#define HOTSPOT_SAVED_BYTECODE 72

/* The address may have been signed already. */
static inline u64 hotspot_caller(struct stp_context *c, const u64 *regs)
{
	return regs[STP_LR] << 16 >> 16;
}

static inline u64 hotspot_top(struct stp_context *c, const u64 *regs)
{
	return regs[20];
}

#endif
