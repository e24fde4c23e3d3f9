/* What the script's data needs of an arm64 processor. */
#ifndef STP_CPU_SPIN_H
#define STP_CPU_SPIN_H

#include "stp_types.h"

/* Its counter may move on only every 40 ns. */
#define STP_TICKS_ARE_COARSE 1

#ifdef STP_BPF

/* The kernel makes each of BPF's exchanges a full barrier. */
#define stp_fence_after_exchange() __asm__ __volatile__("" ::: "memory")

#else

#define STP_TICKS "nanoseconds"

/* A plain load or store may pass the store that ends an exchange. */
#define stp_fence_after_exchange() __asm__ __volatile__("dmb ish" ::: "memory")

STP_INLINE void stp_pause(void)
{
	__asm__ __volatile__("yield" ::: "memory");
}

/* The counter's rate is from 25 MHz to over 1 GHz, so limits would mean little in its own unit. */
STP_INLINE u64 stp_ticks(void)
{
	u64 count, rate;

	__asm__ __volatile__("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0"
			     : "=r"(count), "=r"(rate));
	return (u64)((unsigned __int128)count * ((1000000000ULL << 32) / rate) >> 32);
}

#endif

#endif
