/* The look-ups that a back end has translated so far, so that it does not make one twice.  What is
 * known of each holds until its block ends, or control can come from elsewhere. */
#ifndef IR_SEARCHES_H
#define IR_SEARCHES_H

#include "translator/ir/ir.h"

struct ir_search {
	const struct ir_step *step; /* NULL once its keys may have changed */
	bool has_row;		    /* what it found is still so */
	const void *data;	    /* the back end's own */
};

/* At the end of a block, the back end puts the count back to what it was at the start. */
typedef VEC(struct ir_search *) ir_search_list;

/* One with the same array and keys, or NULL. */
const struct ir_search *ir_earlier_search(const ir_search_list *searches,
					  const struct ir_step *step);
void ir_note_search(struct arena *arena, ir_search_list *searches, struct ir_search search);

/* Call these around each step. */
void ir_before_step(ir_search_list *searches, const struct ir_step *step);
void ir_after_step(ir_search_list *searches, const struct ir_step *step);

#endif
