/* What the script's data needs of an x86-64 processor. */
#ifndef STP_CPU_SPIN_H
#define STP_CPU_SPIN_H

#include "stp_types.h"

#define STP_TICKS_ARE_COARSE 0

/* Every exchange is a full barrier already. */
#define stp_fence_after_exchange() __asm__ __volatile__("" ::: "memory")

#ifndef STP_BPF

#define STP_TICKS "cycles"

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

#endif
