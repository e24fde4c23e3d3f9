/* What each CPU's instructions.h tells of machine code.  The loader includes this too. */
#ifndef STP_INSTRUCTION_H
#define STP_INSTRUCTION_H

#include "stp_types.h"

enum stp_effect {
	STP_DOES_OTHER,
	STP_DOES_PADDING,
	STP_DOES_STOP, /* a trap, or no instruction at all */
	STP_DOES_RETURN,
	STP_DOES_CALL,
	STP_DOES_JUMP,	 /* by `number` from its end */
	STP_DOES_BRANCH, /* the same, or not */
	STP_DOES_JUMP_ANYWHERE,
	STP_DOES_CPUS_OWN, /* the first of those that only its frames.h knows */
};

struct stp_instruction {
	u32 effect, length;
	s64 number;
};

static inline int stp_ends_flow(u32 effect)
{
	return effect == STP_DOES_STOP || effect == STP_DOES_RETURN || effect == STP_DOES_JUMP ||
	       effect == STP_DOES_JUMP_ANYWHERE;
}

/* What ends at a return address: a call, and of which kind. */
enum stp_call_kind {
	STP_CALL_NONE,
	STP_CALL_DIRECT,
	STP_CALL_INDIRECT
};

struct stp_stub {
	u64 slot; /* that it jumps through; 0 if the code is no stub */
	u32 size;
};

#endif
