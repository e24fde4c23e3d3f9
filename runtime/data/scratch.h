/* Memory that a function keeps for each CPU. */
#ifndef STP_DATA_SCRATCH_H
#define STP_DATA_SCRATCH_H

#include "stp_context.h"

struct stp_scratch {
	void **of_cpu; /* indexed like stp_contexts, and NULL where that is */
};

/* Context: a part's open() and close().  The memory is zeroed.  Closing is valid after a failure.
 */
int stp_scratch_open(struct stp_scratch *scratch, u64 size, const char *purpose);
void stp_scratch_close(struct stp_scratch *scratch);

/* Differs from one hit of a CPU to the next, for what must be forgotten in between. */
STP_INLINE u64 stp_hit_number(const struct stp_context *c)
{
	return c->entered - c->untimed;
}

#endif
