/* How control and values flow through a function of plain code.  What these find is kept in the
 * blocks, with its memory in `scratch`. */
#ifndef BYTECODE_FLOW_H
#define BYTECODE_FLOW_H

#include "translator/bytecode/code.h"

/* Drops the blocks that cannot be reached, and joins those that only follow each other. */
void flow_tidy(struct arena *arena, struct code_function *f);

/* Sets each block's number, entries, starts_loop and dominator. */
void flow_number(struct code_function *f);

bool flow_dominates(const struct code_block *first, const struct code_block *later);

/* Sets each block's live registers.  The blocks are numbered. */
void flow_find_live(struct arena *scratch, struct code_function *f);

/* Gives a register of its own to each set of assignments that reach the same uses, so that most
 * registers are assigned only once.  One that might be read before it is set starts as 0. */
void flow_rename(struct arena *arena, struct arena *scratch, struct code_function *f);

/* Declares `target` as each block that this one leads to. */
#define flow_each_target(target, block)                                                            \
	for (struct code_block * target##_all[] = { (block)->next, (block)->taken, NULL },         \
				 **target##_at = target##_all, *target;                            \
	     (target = *target##_at); target##_at++)

#endif
