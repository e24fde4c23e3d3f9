/* Doubles to and from decimal text. */
#include "data/result.h"
#include "float.h"

#define MOST_POWER 400 /* of ten; beyond it, any 19 digits overflow or vanish */
#define KEPT_BITS 120
#define FRACTION_LIMBS 36 /* of 32 bits, for every bit that a double has after the point */
#define LIMBS (FRACTION_LIMBS + 34)

static int is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* The kernel cannot divide 128-bit numbers.  Sets *inexact if there is a remainder. */
static float_wide divide_by_ten(float_wide digits, int *inexact)
{
	float_wide quotient = 0;
	u64 rest = 0;

	for (int shift = 96; shift >= 0; shift -= 32) {
		rest = rest << 32 | (u32)(digits >> shift);
		quotient = quotient << 32 | rest / 10;
		rest %= 10;
	}
	*inexact |= rest != 0;
	return quotient;
}

static s64 scale(u64 sign, float_wide digits, s64 power, int inexact)
{
	s32 exponent = 0;

	if (!digits || power < -MOST_POWER)
		return (s64)sign;
	if (power > MOST_POWER)
		return (s64)(sign | FLOAT_INFINITY);
	for (;; power += power < 0 ? 1 : -1) {
		for (; !(digits >> KEPT_BITS); exponent--)
			digits <<= 1;
		for (; digits >> (KEPT_BITS + 1); exponent++) {
			inexact |= (int)(digits & 1);
			digits >>= 1;
		}
		if (!power)
			return stp_float_join(sign, digits | inexact, exponent);
		digits = power < 0 ? divide_by_ten(digits, &inexact) : digits * 10;
	}
}

/* Returns what follows the number, or NULL if there is none. */
static const char *read_power(const char *at, s64 *power)
{
	s64 size = 0, direction = *at == '-' ? -1 : 1;

	at += *at == '-' || *at == '+';
	if (!is_digit(*at))
		return STP_NULL;
	for (; is_digit(*at); at++)
		if (size < 1 << 30)
			size = size * 10 + (*at - '0');
	*power += direction * size;
	return at;
}

STP_OPERATION(s64, stp_string_to_fp, struct stp_context *c, const char *text)
{
	const char *at = text + (*text == '-' || *text == '+');
	int has_point = 0, has_digit = !*text, inexact = 0;
	float_wide digits = 0;
	s64 power = 0;

	for (; is_digit(*at) || (*at == '.' && !has_point); at++) {
		if (*at == '.') {
			has_point = 1;
			continue;
		}
		has_digit = 1;
		power -= has_point;
		if (digits >> KEPT_BITS) {
			inexact |= *at != '0';
			power++;
		} else {
			digits = digits * 10 + (*at - '0');
		}
	}
	if (*at == 'e' || *at == 'E')
		at = read_power(at + 1, &power);
	if (at && !*at && has_digit)
		return scale(*text == '-' ? FLOAT_SIGN : 0, digits, power, inexact);
	stp_fail(c, "string_to_fp(): \"%.40s\" is not a number such as \"-1.5\" or \"2e-3\"", text);
	return 0;
}

/* Takes the lowest decimal digit off a whole number, and drops limbs that have become zero. */
static char take_last_digit(u32 *limbs, s32 *count)
{
	u64 rest = 0;

	for (s32 i = *count - 1; i >= 0; i--) {
		rest = rest << 32 | limbs[i];
		limbs[i] = (u32)(rest / 10);
		rest %= 10;
	}
	while (*count && !limbs[*count - 1])
		--*count;
	return (char)('0' + rest);
}

static char take_first_digit(u32 *fraction)
{
	u64 carry = 0;

	for (s32 i = 0; i < FRACTION_LIMBS; i++) {
		carry += 10ULL * fraction[i];
		fraction[i] = (u32)carry;
		carry >>= 32;
	}
	return (char)('0' + carry);
}

/* Adds one in the last place.  The text starts with a spare 0 for the carry. */
static void round_up(char *last)
{
	for (; *last == '9' || *last == '.'; last--)
		if (*last == '9')
			*last = '0';
	++*last;
}

static void reverse(char *first, char *last)
{
	for (; first < last; first++, last--) {
		char kept = *first;

		*first = *last;
		*last = kept;
	}
}

STP_OPERATION(const char *, stp_fp_to_string, struct stp_context *c, char *out, s64 value,
	      s64 places)
{
	struct float_parts parts = stp_float_split(value);
	struct stp_sink sink = result_sink(out);
	s32 bit = parts.exponent + 32 * FRACTION_LIMBS, count = LIMBS - FRACTION_LIMBS;
	float_wide digits = (float_wide)parts.digits << bit % 32;
	u32 limbs[LIMBS] = { 0 };

	if ((value & ~FLOAT_SIGN) >= FLOAT_INFINITY)
		return float_is_nan(value) ? "nan" : parts.sign ? "-inf" : "inf";
	if (places < 1)
		places = 1;
	for (s32 i = bit / 32; digits; digits >>= 32)
		limbs[i++] = (u32)digits;
	while (count)
		sink_byte(&sink, take_last_digit(limbs + FRACTION_LIMBS, &count));
	sink_byte(&sink, '0');
	if (sink.length + 2 + places > sink.room) {
		stp_fail_at_limit(
			c, "fp_to_string(): the number does not fit in a string; ask for fewer "
			   "places, "
			   "or raise the limit with -DMAXSTRINGLEN=N");
		return "";
	}
	reverse(out, out + sink.length - 1);
	sink_byte(&sink, '.');
	while (places--)
		sink_byte(&sink, take_first_digit(limbs));
	if (take_first_digit(limbs) >= '5')
		round_up(out + sink.length - 1);
	sink_finish(&sink);

	/* The sign takes the place of the spare 0, unless the carry did. */
	if (*out == '0' && parts.sign) {
		*out = '-';
	} else if (*out == '0') {
		result_text(out, out + 1);
	} else if (parts.sign) {
		for (u64 i = sink.length + 1; i; i--)
			out[i] = out[i - 1];
		*out = '-';
	}
	return out;
}
