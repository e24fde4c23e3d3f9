/* A program's vector registers, from a probe in it. */
#include "cpu/vectors.h"
#include "stp_operations.h"

STP_OPERATION(s64, stp_vector_register, struct stp_context *c, s64 number)
{
	u64 value = 0;

	return arch_read_vector(number, &value) ? (s64)value : stp_skip_as_busy(c);
}
