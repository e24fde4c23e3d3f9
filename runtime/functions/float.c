/* Arithmetic on doubles. */
#include "float.h"

#define HIDDEN_BIT (1ULL << 52)

/* The second argument of fp_to_long() */
enum rounding {
	NEAREST_EVEN,
	TOWARDS_ZERO,
	DOWN,
	UP,
	NEAREST_AWAY,
};

struct float_parts stp_float_split(u64 bits)
{
	s32 field = (s32)(bits >> 52 & 0x7ff);
	struct float_parts parts = { bits & FLOAT_SIGN, bits % HIDDEN_BIT, FLOAT_LEAST_EXPONENT };

	if (field) {
		parts.digits |= HIDDEN_BIT;
		parts.exponent += field - 1;
	}
	for (; parts.digits && parts.digits < HIDDEN_BIT; parts.exponent--)
		parts.digits <<= 1;
	return parts;
}

/* Divides by 2^shift. */
static u64 shift_rounding(u64 sign, float_wide digits, s32 shift, s64 rounding)
{
	float_wide half, rest;
	u64 whole;

	if (shift <= 0)
		return (u64)(digits << -shift);
	if (shift > 127) {
		digits = digits != 0;
		shift = 2;
	}
	half = (float_wide)1 << (shift - 1);
	rest = digits & (2 * half - 1);
	whole = (u64)(digits >> shift);
	switch (rounding) {
	case NEAREST_EVEN:
		return whole + (rest > half || (rest == half && whole % 2));
	case NEAREST_AWAY:
		return whole + (rest >= half);
	case DOWN:
		return whole + (rest && sign);
	case UP:
		return whole + (rest && !sign);
	default:
		return whole;
	}
}

s64 stp_float_join(u64 sign, float_wide digits, s32 exponent)
{
	s32 shift;
	u64 bits;

	if (!digits)
		return (s64)sign;
	shift = digits >> 64 ? 75 - __builtin_clzll(digits >> 64) : 11 - __builtin_clzll(digits);
	if (exponent + shift < FLOAT_LEAST_EXPONENT)
		shift = FLOAT_LEAST_EXPONENT - exponent;
	exponent += shift - FLOAT_LEAST_EXPONENT;
	if (exponent >= 0x7fe)
		return (s64)(sign | FLOAT_INFINITY);
	/* The hidden bit, and any carry from rounding, add to the exponent's field. */
	bits = ((u64)exponent << 52) + shift_rounding(sign, digits, shift, NEAREST_EVEN);
	return (s64)(sign | bits);
}

STP_OPERATION(s64, stp_fp_add, struct stp_context *c, s64 left, s64 right)
{
	int in_order = (left & ~FLOAT_SIGN) >= (right & ~FLOAT_SIGN);
	s64 larger = in_order ? left : right;
	struct float_parts a = stp_float_split(larger),
			   b = stp_float_split(in_order ? right : left);
	float_wide digits;

	if ((u64)(left ^ right) == FLOAT_SIGN && !float_is_nan(larger))
		return float_is_infinite(larger) ? FLOAT_NAN : 0;
	if ((larger & ~FLOAT_SIGN) >= FLOAT_INFINITY || !b.digits || a.exponent - b.exponent > 64)
		return larger;
	digits = (float_wide)a.digits << (a.exponent - b.exponent);
	return stp_float_join(a.sign, a.sign == b.sign ? digits + b.digits : digits - b.digits,
			      b.exponent);
}

STP_OPERATION(s64, stp_fp_mul, struct stp_context *c, s64 left, s64 right)
{
	struct float_parts a = stp_float_split(left), b = stp_float_split(right);

	if (float_is_nan(left) || float_is_nan(right))
		return FLOAT_NAN;
	if (float_is_infinite(left) || float_is_infinite(right))
		return a.digits && b.digits ? (s64)((a.sign ^ b.sign) | FLOAT_INFINITY) : FLOAT_NAN;
	return stp_float_join(a.sign ^ b.sign, (float_wide)a.digits * b.digits,
			      a.exponent + b.exponent);
}

/* Divides *rest, which is below twice the divisor, times 2^shift.  Returns the quotient's low bits.
 */
static u64 divide(u64 *rest, u64 divisor, s32 shift)
{
	u64 quotient = 0;

	for (;; *rest <<= 1) {
		quotient = quotient << 1 | (*rest >= divisor);
		if (*rest >= divisor)
			*rest -= divisor;
		if (!shift--)
			return quotient;
	}
}

STP_OPERATION(s64, stp_fp_div, struct stp_context *c, s64 left, s64 right)
{
	struct float_parts a = stp_float_split(left), b = stp_float_split(right);
	u64 sign = a.sign ^ b.sign, quotient;

	if (float_is_nan(left) || float_is_nan(right) || (!a.digits && !b.digits))
		return FLOAT_NAN;
	if (float_is_infinite(right))
		return float_is_infinite(left) ? FLOAT_NAN : (s64)sign;
	if (float_is_infinite(left) || !b.digits)
		return (s64)(sign | FLOAT_INFINITY);
	quotient = divide(&a.digits, b.digits, 60);
	return stp_float_join(sign, quotient | (a.digits != 0), a.exponent - b.exponent - 60);
}

STP_OPERATION(s64, stp_fp_rem, struct stp_context *c, s64 left, s64 right)
{
	struct float_parts a = stp_float_split(left), b = stp_float_split(right);
	u64 divisor = 2 * b.digits, quotient;

	if (float_is_nan(left) || float_is_nan(right) || float_is_infinite(left) || !b.digits)
		return FLOAT_NAN;
	if (float_is_infinite(right) || !a.digits || a.exponent < b.exponent - 1)
		return left;
	quotient = divide(&a.digits, divisor, a.exponent - (b.exponent - 1));
	if (a.digits > b.digits || (a.digits == b.digits && quotient % 2))
		return stp_float_join(a.sign ^ FLOAT_SIGN, divisor - a.digits, b.exponent - 1);
	return stp_float_join(a.sign, a.digits, b.exponent - 1);
}

STP_OPERATION(s64, stp_fp_sqrt, struct stp_context *c, s64 value)
{
	struct float_parts a = stp_float_split(value);
	s32 shift = 64 + (a.exponent & 1);
	float_wide square = (float_wide)a.digits << shift;
	u64 root = 0;

	if (!a.digits || (u64)value >> 52 == 0x7ff)
		return value;
	if (a.sign)
		return FLOAT_NAN;
	for (u64 bit = 1ULL << 60; bit; bit >>= 1)
		if ((float_wide)(root | bit) * (root | bit) <= square)
			root |= bit;
	return stp_float_join(0, root | ((float_wide)root * root != square),
			      (a.exponent - shift) / 2);
}

STP_OPERATION(s64, stp_long_to_fp, struct stp_context *c, s64 number)
{
	return stp_float_join(number & FLOAT_SIGN, number < 0 ? -(u64)number : (u64)number, 0);
}

STP_OPERATION(s64, stp_fp32_to_fp64, struct stp_context *c, s64 bits)
{
	u64 sign = (u64)bits << 32 & FLOAT_SIGN, digits = bits & 0x7fffff;
	s32 field = (s32)(bits >> 23 & 0xff);

	if (field == 0xff)
		return (s64)(sign | FLOAT_INFINITY | digits << 29);
	return stp_float_join(sign, field ? digits | 1 << 23 : digits, (field ? field : 1) - 150);
}

STP_OPERATION(s64, stp_fp_to_long, struct stp_context *c, s64 value, s64 rounding)
{
	struct float_parts a = stp_float_split(value);
	u64 size;

	if (a.exponent > 10)
		return a.sign && !float_is_nan(value) ? -__LONG_LONG_MAX__ - 1 : __LONG_LONG_MAX__;
	size = shift_rounding(a.sign, a.digits, -a.exponent, rounding);
	return (s64)(a.sign ? -size : size);
}
