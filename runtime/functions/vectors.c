/* Sums over arrays in memory.  Context: any, NMI included. */
#include "compat/basics.h"
#include "stp_operations.h"
#include "stp_values.h"

/* UIO_MAXIOV, which no vector in the kernel exceeds. */
#define MOST_ELEMENTS 1024

/* Counting this many takes about as long as a handler may. */
#define MOST_BITS (1 << 22)

/* Adds up a 32-bit member of each element of an array.  A loop in a script would spend most of a
 * handler's MAXACTION on this. */
STP_OPERATION(s64, stp_sum_lengths, struct stp_context *c, s64 first, s64 count, s64 stride,
	      s64 user)
{
	s64 sum = 0;

	for (s64 i = 0; i < count && i < MOST_ELEMENTS; i++) {
		u32 length;

		if (!stp_try_read(&length, first + i * stride, sizeof(length), user)) {
			stp_read_fault(c, first + i * stride, user);
			break;
		}
		sum += length;
	}
	return sum;
}

STP_OPERATION(s64, stp_count_bits, struct stp_context *c, s64 bitmap, s64 bits)
{
	s64 count = 0;

	if (bits > MOST_BITS) {
		stp_fail(c, "a table of %lld entries is too large to count in a handler", bits);
		return 0;
	}
	for (s64 at = 0; at < bits / 64 && !c->failed; at++) {
		u64 word = 0;

		stp_copy_memory(c, &word, bitmap + at * sizeof(word), sizeof(word), 0);
		count += hweight64(word);
	}
	return count;
}
