/* The lengths of scattered buffers.  Context: any, NMI included. */
#include "stp_operations.h"
#include "stp_values.h"

/* UIO_MAXIOV, which no vector in the kernel exceeds. */
#define MOST_ELEMENTS 1024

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
