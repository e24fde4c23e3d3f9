/* What the script's data needs of an x86-64 processor. */
#ifndef STP_ARCH_SPIN_H
#define STP_ARCH_SPIN_H

#include "stp_types.h"

#ifdef STP_BPF

/* BPF has no counter of cycles, and no way to pause. */
#define STP_TICKS "nanoseconds"
#define stp_ticks stp_clock_ns
#define stp_pause() __asm__ __volatile__("" ::: "memory")

#else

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
