/* IEEE 754 doubles held in a long, worked on with integers alone, since a handler may not touch the
 * floating-point registers.  Results are rounded to nearest even.  tapsets/float.stp describes the
 * functions.  Context: any, in user space too. */
#ifndef STP_FUNCTIONS_FLOAT_H
#define STP_FUNCTIONS_FLOAT_H

#include "stp_operations.h"

#define FLOAT_SIGN (1ULL << 63)
#define FLOAT_INFINITY (0x7ffULL << 52)
#define FLOAT_NAN (0xfffLL << 51)
#define FLOAT_LEAST_EXPONENT (-1074)

typedef unsigned __int128 float_wide;

/* The value is digits * 2^exponent.  Unless it is zero, digits has exactly 53 bits. */
struct float_parts {
	u64 sign; /* FLOAT_SIGN or 0 */
	u64 digits;
	s32 exponent;
};

STP_INLINE int float_is_nan(u64 bits)
{
	return (bits & ~FLOAT_SIGN) > FLOAT_INFINITY;
}

STP_INLINE int float_is_infinite(u64 bits)
{
	return (bits & ~FLOAT_SIGN) == FLOAT_INFINITY;
}

struct float_parts stp_float_split(u64 bits);

/* `digits` is below 2^127.  If it is inexact, it has 55 bits or more and the lowest is set. */
s64 stp_float_join(u64 sign, float_wide digits, s32 exponent);

#endif
