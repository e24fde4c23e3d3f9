/* What the script's data needs of an x86-64 processor. */
#ifndef STP_ARCH_SPIN_H
#define STP_ARCH_SPIN_H

#include "stp_types.h"

STP_INLINE void stp_pause(void)
{
	__asm__ __volatile__("pause" ::: "memory");
}

/* The counter behind get_cycles(). */
STP_INLINE u64 stp_ticks(void)
{
	u32 low, high;

	__asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high));
	return (u64)high << 32 | low;
}

#endif
