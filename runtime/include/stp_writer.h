/* The positions in a ring of records.  The loader of a BPF object reads them in place, so the
 * layout is part of that format. */
#ifndef STP_WRITER_H
#define STP_WRITER_H

#include "stp_types.h"

/* Positions only grow: tail <= head <= next <= tail + size. */
struct stp_writer {
	/* The handler's own */
	char *data;
	u32 size; /* a power of two */
	u32 cpu;
	u64 next;  /* where its next record goes */
	u64 limit; /* up to here it is known to have room, with no wrap and no gap to report */
	u64 last_time;
	u64 written, dropped_full, dropped_large;
	u64 gap;       /* records dropped since the last that was written */
	u64 full_tail; /* the tail, plus 1, when the buffer was last found full */
	u64 overwritten;

	/* For the reader */
	u64 head;
	u64 writing; /* 0, or a time no later than that of the unpublished records */

	/* From the reader; but while the run is detached, the handler moves the tail */
	u64 tail __attribute__((__aligned__(64)));
	u64 wake_at;
};

#endif
