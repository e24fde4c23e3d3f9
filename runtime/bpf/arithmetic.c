/* The arithmetic that BPF has no instruction for.  The translator calls these in its place, so each
 * must be written in a way that the compiler will not turn back into that instruction. */
#include "bpf/library.h"
#include "stp_stat.h"

#define HIDE(value) __asm__("" : "+r"(value))

s64 stp_signed_quotient(s64 a, s64 b)
{
	u64 quotient = stp_magnitude(a) / stp_magnitude(b);

	return (s64)((a ^ b) < 0 ? -quotient : quotient);
}

s64 stp_signed_remainder(s64 a, s64 b)
{
	u64 rest = stp_magnitude(a) % stp_magnitude(b);

	return (s64)(a < 0 ? -rest : rest);
}

u64 stp_leading_zeros(u64 word)
{
	static const u8 of_byte[256] = {
		64,
		63,
		[2 ... 3] = 62,
		[4 ... 7] = 61,
		[8 ... 15] = 60,
		[16 ... 31] = 59,
		[32 ... 63] = 58,
		[64 ... 127] = 57,
		[128 ... 255] = 56,
	};
	u64 passed = 0;

#pragma unroll
	for (u32 half = 32; half >= 8; half /= 2) {
		if (word >= 1ULL << half) {
			word >>= half;
			passed += half;
			__asm__ __volatile__("");
		}
	}
	return of_byte[word] - passed;
}

u64 stp_count_ones(u64 word)
{
	word -= word >> 1 & 0x5555555555555555ULL;
	HIDE(word);
	word = (word & 0x3333333333333333ULL) + (word >> 2 & 0x3333333333333333ULL);
	return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56;
}

u64 stp_trailing_zeros(u64 word)
{
	return stp_count_ones((word & -word) - 1);
}

/* The compiler calls the rest for numbers of 128 bits, with the low half first. */

void __ashlti3(u64 *shifted, u64 low, u64 high, u32 bits)
{
	shifted[0] = bits < 64 ? low << bits : 0;
	shifted[1] = bits < 64 ? high << bits | low >> 1 >> (63 - bits) : low << (bits - 64);
}

void __lshrti3(u64 *shifted, u64 low, u64 high, u32 bits)
{
	shifted[0] = bits < 64 ? low >> bits | high << 1 << (63 - bits) : high >> (bits - 64);
	shifted[1] = bits < 64 ? high >> bits : 0;
}

void __multi3(u64 *product, u64 a, u64 a_high, u64 b, u64 b_high)
{
	u64 low = (u64)(u32)a * (u32)b;
	u64 middle = (a >> 32) * (u32)b + (low >> 32);
	u64 other = (u32)a * (b >> 32) + (u32)middle;

	HIDE(other);
	product[0] = a * b;
	product[1] =
		(a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32) + a * b_high + a_high * b;
}
