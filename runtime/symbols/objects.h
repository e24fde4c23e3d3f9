/* The files that user code comes from, and where each process has them.
 * Context, for all: a handler, NMI included, unless noted.  None waits. */
#ifndef STP_SYMBOLS_OBJECTS_H
#define STP_SYMBOLS_OBJECTS_H

#include "symbols/stack.h"

struct stp_table {
	u32 rows, row_size;
	u32 extra_size; /* of what follows the rows, which a NUL follows in turn */
	u64 base;
	u32 data[];
};

struct stp_mapping {
	u64 start, end;
	u64 offset; /* of `start`, in the object */
	u32 object; /* 0 for anonymous memory */
	u32 is_executable;
};

/* A view of one process's mappings. */
struct stp_space {
	u32 process; /* see stp_current_process() */
	u8 is_live;  /* it is the current process, and locked */
	u8 must_unlock;
	struct stp_mapping last;
};

/* objects.c */

/* Tells a process from any other, and from itself before an exec.  0 for a kernel thread. */
u32 stp_current_process(void);

/* Where the current process cannot be locked, and for any other, the view is of the mappings that
 * earlier hits saw.  Views do not nest. */
void stp_space_open(struct stp_context *c, struct stp_space *space, u32 process);
void stp_space_close(struct stp_context *c, struct stp_space *space);

/* Fills in a frame from its address.  The mapping lasts until the next call; NULL for none. */
const struct stp_mapping *stp_space_place(struct stp_context *c, struct stp_space *space,
					  struct stp_frame *frame);

/* Whether an address may be in code.  A view that is not live knows only some mappings. */
int stp_space_may_run(struct stp_space *space, u64 address);

/* Places addresses that a script gave, and that may be from a process that has gone.  `text` is
 * the string that they came in, or NULL. */
void stp_place_given(struct stp_context *c, struct stp_frame *frames, u32 count, const char *text);

/* Its path; only the last part, until the loader has claimed it. */
const char *stp_object_path(u32 object);

/* NULL until the loader has given it. */
const struct stp_table *stp_object_table(u32 object, enum stp_table_kind kind);

/* The last row that starts at or before `offset`, or NULL. */
static inline const void *stp_table_row(const struct stp_table *table, u64 offset)
{
	u32 words = table->row_size / sizeof(u32), low = 0, high = table->rows;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (table->data[(u64)middle * words] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && offset <= 0xffffffffU ? &table->data[(u64)(low - 1) * words] : STP_NULL;
}

STP_INLINE const char *stp_table_extra(const struct stp_table *table)
{
	return (const char *)table->data + (u64)table->rows * table->row_size;
}

/* remembered.c: what outlives a process.  Both stores are of a fixed size, and forget the old. */

/* Opening returns 0 if it fails.  Context, for these two: a part's hooks. */
int stp_remembered_open(void);
void stp_remembered_close(void);

void stp_remember_mapping(u32 process, u64 address, const struct stp_mapping *mapping);
int stp_recall_mapping(u32 process, u64 address, struct stp_mapping *mapping);

/* Notes which process an address or a stack's string was given out for.  Recalling gives the last
 * such process, or 0. */
void stp_remember_address(u32 process, u64 address);
void stp_remember_text(u32 process, const char *text);
u32 stp_recall_address(u64 address);
u32 stp_recall_text(const char *text);

/* The last process that was seen to have a mapping near the address, or 0. */
u32 stp_recall_neighbour(u64 address);

#endif
