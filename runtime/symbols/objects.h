/* The files that user code comes from, and where each process has them.
 * Context, for all: a handler, NMI included, unless noted.  None waits. */
#ifndef STP_SYMBOLS_OBJECTS_H
#define STP_SYMBOLS_OBJECTS_H

#include "symbols/stack.h"
#include "symbols/thread.h"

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

	/* A stack goes back and forth between a few files. */
	struct stp_seen_mapping {
		struct stp_mapping mapping;
		u64 region; /* that it was last remembered for */
	} seen[2];
	u32 last;
};

struct stp_object {
	u64 key;	/* a hash of its identity, or 0 for a free slot */
	void *source;	/* the back end's own: what the loader is to be given */
	u32 image_size; /* of a vDSO; else 0 */
	bool is_ready;	/* the fields above and `name` are set */
	bool is_announced, is_claimed;
	char *path;
	struct stp_table *tables[STP_TABLE_KINDS];
	char name[40];
};

/* mappings.c, of the module or of BPF */

/* Where the current process cannot be locked, and for any other, the view is of the mappings that
 * earlier hits saw.  Views do not nest. */
void stp_space_open(struct stp_context *c, struct stp_space *space, u32 process);
void stp_space_close(struct stp_context *c, struct stp_space *space);

/* For a live view.  It calls stp_meet_object() for a file, and sets nothing if it returns false. */
bool stp_find_mapping(struct stp_context *c, u64 address, struct stp_mapping *mapping);
bool stp_is_mapped_to_run(u64 address);

/* Whether the current process is there by chance, as in a timer or an end probe. */
bool stp_is_bystander(const struct stp_context *c);

/* objects.c */

extern struct stp_object *stp_objects; /* by number; the first stands for the kernel */

/* The number of the object with this key, or 0 if there are too many.  If it sets *is_new, the
 * caller fills it in. */
u32 stp_meet_object(u64 key, bool *is_new);

/* The next four are for a part's hooks.  The first gives `wanted`, or with -1 any object, if
 * it is yet to be claimed; and else 0.  A table's rows and what follows them take `size` bytes. */
u32 stp_unclaimed_object(s64 wanted);
int stp_check_table(const struct stp_request *request, u32 size);
void stp_keep_table(const struct stp_request *request, u32 size, struct stp_table *filled);
int stp_objects_open(const struct stp_site *sites, u32 count);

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

#define STP_REGION_SHIFT 21 /* a mapping is filed under each region of it that was asked about */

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
