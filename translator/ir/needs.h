/* What a routine, with all that it calls, takes from its hit.  A hook copies no more than that. */
#ifndef IR_NEEDS_H
#define IR_NEEDS_H

#include "translator/ir/ir.h"

struct ir_needs {
	uint64_t arguments, registers; /* bits, for those that it names by number */
	bool any_argument, every_register;
	bool locks, prints, recurses;
	bool does_more; /* than to save what it works out from its registers */
	uint64_t size;	/* in steps */
};

/* By the routines' numbers. */
const struct ir_needs *ir_measure(struct arena *arena, const struct ir_program *program);

void ir_add_needs(struct ir_needs *to, const struct ir_needs *more);

#endif
