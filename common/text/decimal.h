/* Numbers as decimal text.  A busy script prints many, and printf() would take most of its time. */
#ifndef TEXT_DECIMAL_H
#define TEXT_DECIMAL_H

#include <stdint.h>
#include <string.h>

/* Each needs this much room, and returns the end of the number.  It adds no NUL. */
#define DECIMAL_ROOM 24

/* The eight digits of a number below 10^8, as the values of a little-endian word's bytes. */
static inline uint64_t eight_digits(uint64_t number)
{
	uint64_t upper = number * 0xd1b71759 >> 45, fours = upper | (number - upper * 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

static inline char *put_digits(char *to, uint64_t digits, unsigned skipped)
{
	digits = (digits + 0x3030303030303030) >> 8 * skipped;
	memcpy(to, &digits, sizeof(digits));
	return to + sizeof(digits) - skipped;
}

static inline char *put_unsigned(char *to, uint64_t number)
{
	const uint64_t eight = 100000000;
	uint64_t digits;

	if (number < 10) {
		*to = (char)('0' + number);
		return to + 1;
	}
	if (number < eight) {
		digits = eight_digits(number);
		return put_digits(to, digits, __builtin_ctzll(digits) / 8);
	}
	digits = eight_digits(number / (number < eight * eight ? eight : eight * eight));
	to = put_digits(to, digits, __builtin_ctzll(digits) / 8);
	if (number >= eight * eight)
		to = put_digits(to, eight_digits(number / eight % eight), 0);
	return put_digits(to, eight_digits(number % eight), 0);
}

static inline char *put_decimal(char *to, int64_t number)
{
	if (number < 0)
		*to++ = '-';
	return put_unsigned(to, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

#endif
