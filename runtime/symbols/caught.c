/* See caught.h.  A row is one word, so it needs no lock: the low halves of a slot and of an
 * address, whose high half is the same for all the kernel's code. */
#include <linux/hash.h>
#include <linux/uaccess.h>

#include "cpu/instructions.h"
#include "symbols/caught.h"

#define ROW_BITS 13

static u64 rows[1 << ROW_BITS];

static u64 *row_of(unsigned long slot)
{
	return &rows[hash_long(slot, ROW_BITS)];
}

/* No call comes before the trampoline. */
static bool is_trampoline(unsigned long address)
{
	u8 code[ARCH_CODE_ROOM] = { 0 };

	return !copy_from_kernel_nofault(code, (void *)address - ARCH_LONGEST_CALL,
					 ARCH_LONGEST_CALL) &&
	       !arch_call_before(code);
}

unsigned long stp_uncaught(unsigned long slot, unsigned long found)
{
	u64 row = READ_ONCE(*row_of(slot));

	if (row >> 32 != (u32)(slot / sizeof(long)) || !is_trampoline(found))
		return found;
	return found >> 32 << 32 | (u32)row;
}

void stp_note_caught(unsigned long slot)
{
	unsigned long address = stp_uncaught(slot, *(unsigned long *)slot);

	WRITE_ONCE(*row_of(slot), slot / sizeof(long) << 32 | (u32)address);
}

void stp_forget_caught(unsigned long slot)
{
	if (READ_ONCE(*row_of(slot)) >> 32 == (u32)(slot / sizeof(long)))
		WRITE_ONCE(*row_of(slot), 0);
}
