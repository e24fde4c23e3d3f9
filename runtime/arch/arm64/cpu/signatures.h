/* A function may sign its return address, in the bits above those that address memory. */
#ifndef STP_CPU_SIGNATURES_H
#define STP_CPU_SIGNATURES_H

#ifdef STP_BPF

#include "bpf/library.h"

/* For a program's.  Its task_size is a power of two. */
static inline u64 arch_unsigned(u64 address)
{
	return address >> 36 ? address & (PEEK(mm_struct, task_size, OF_TASK(mm)) - 1) : address;
}

/* BPF cannot ask the processor.  But the kernel's code is all within 2 GB. */
static inline u64 arch_unsigned_near(u64 address, u64 code)
{
	return code + ((s64)((address - code) << 28) >> 28);
}

#else

#include "stp_types.h"

/* The instruction is xpaclri, a no-op on processors that sign nothing. */
static inline u64 arch_unsigned(u64 address)
{
	register u64 link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

static inline u64 arch_unsigned_near(u64 address, u64 code)
{
	return arch_unsigned(address);
}

#endif

#endif
