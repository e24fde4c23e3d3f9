/* The kernel's step over a watched access, on one CPU: see watchpoint.c.  Context: the debug
 * exception. */
#ifndef STP_PROVIDERS_STEPPING_H
#define STP_PROVIDERS_STEPPING_H

#include "stp_types.h"

#define STP_STEP_BYTES 4

struct stp_stepping {
	u64 ip;
	u64 sites; /* a bit for each that has trapped there */
};

STP_INLINE void stp_begin_step(struct stp_stepping *step, u64 site, u64 ip)
{
	step->ip = ip;
	step->sites |= 1ULL << site % 64;
}

/* Whether the site's access has now been made. */
STP_INLINE _Bool stp_end_step(struct stp_stepping *step, u64 site, u64 ip)
{
	u64 bit = step->sites & 1ULL << site % 64;

	step->sites &= ~bit;
	return bit && ip == step->ip + STP_STEP_BYTES;
}

#endif
