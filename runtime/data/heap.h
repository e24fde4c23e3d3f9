/* The memory of all arrays: blocks that are allocated ahead of need, outside the handlers, and
 * carved up inside them.  What is carved is kept until the run ends, and reused by its owner. */
#ifndef STP_DATA_HEAP_H
#define STP_DATA_HEAP_H

#include "stp_context.h"

struct stp_heap_plan {
	u64 largest_piece;
	u64 headroom;	   /* the least to keep ready; 0 if only handlers that may sleep take any */
	u64 full_headroom; /* up to this, as much is kept ready as is in use */
	u64 first_stock;   /* to have ready at the start, besides */
	int doubles;	   /* one hit may take as much again as has been taken */
};

/* Context: a part's hooks.  Closing is valid after a failure. */
int stp_heap_open(const struct stp_heap_plan *plan);
int stp_heap_stock(void);
void stp_heap_close(void);

/* Aligned to 8, and not zeroed.  NULL if none is ready.  Context: a handler, where it sleeps if it
 * may; or a part's open(), with a NULL context. */
void *stp_heap_carve(struct stp_context *c, u64 size);

/* Context, for these two: any. */

/* Nonzero if there is memory for what only makes a script faster. */
int stp_heap_is_ample(void);

/* Why no more blocks will come, with the remedy; or NULL if they will. */
const char *stp_heap_why_spent(void);

u64 stp_heap_kilobytes(void);

#endif
