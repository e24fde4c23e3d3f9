/* The clock that times hits and orders rows, and the pause of a spinning CPU. */
#ifndef STP_TICKS_H
#define STP_TICKS_H

#include "stp_context.h"

#ifdef STP_BPF

/* BPF has no counter of cycles, and no way to pause. */
#define STP_TICKS "nanoseconds"
#define stp_ticks stp_clock_ns
#define stp_pause() __asm__ __volatile__("" ::: "memory")

#endif

#include "cpu/spin.h"

/* Later than any that this CPU has taken. */
STP_INLINE u64 stp_stamp(void)
{
	u64 now = stp_ticks();

	if (STP_TICKS_ARE_COARSE) {
		u64 *last = &stp_running_context()->last_stamp;

		*last = now = now > *last ? now : *last + 1;
	}
	return now;
}

#endif
