/* Remembers what a register held when a function was entered, for a probe further into it.
 * Context: any, NMI included. */
#include "compat/basics.h"
#include "stp_operations.h"
#include "stp_values.h"

#define ROW_BITS 12

/* A row is good only for the call whose tag is value ^ check.  That also catches one that two CPUs
 * wrote at once, so there is no lock.  Each value is kept twice, in case another takes its row. */
static struct row {
	u64 value, check;
} rows[2][1 << ROW_BITS];

static u64 mix(u64 word)
{
	word = (word ^ word >> 32) * 0xd6e8feb86659fd93ULL;
	word = (word ^ word >> 32) * 0xd6e8feb86659fd93ULL;
	return word ^ word >> 32;
}

static u64 tag_of(struct stp_context *c, s64 which, s64 frame)
{
	return mix(mix(mix(which + 1) ^ stp_task_current(c)) ^ frame);
}

static struct row *row_of(u64 tag, int copy)
{
	return &rows[copy][(tag >> copy * ROW_BITS) % (1 << ROW_BITS)];
}

/* `which` numbers a function and a register, and `frame` tells its calls apart. */
STP_OPERATION(void, stp_keep_entry_value, struct stp_context *c, s64 which, s64 frame, s64 value)
{
	u64 tag = tag_of(c, which, frame);

	for (int copy = 0; copy < 2; copy++) {
		WRITE_ONCE(row_of(tag, copy)->value, value);
		WRITE_ONCE(row_of(tag, copy)->check, value ^ tag);
	}
}

STP_OPERATION(s64, stp_entry_value, struct stp_context *c, s64 which, s64 frame, const char *name)
{
	u64 tag = tag_of(c, which, frame);

	for (int copy = 0; copy < 2; copy++) {
		u64 value = READ_ONCE(row_of(tag, copy)->value);

		if ((value ^ READ_ONCE(row_of(tag, copy)->check)) == tag)
			return value;
	}
	stp_fail(c,
		 "%s is known only from the function's entry, which was not seen for this call; "
		 "use try/catch",
		 name);
	return 0;
}
