#include "stp_string.h"

const char *stp_string_copy(char *to, const char *from, u32 size)
{
	u64 i = 0;

	for (; from[i] && i < size - 1; i++)
		to[i] = from[i];
	to[i] = '\0';
	return to;
}

const char *stp_string_join(char *to, const char *first, const char *second, u32 size)
{
	u32 length = 0;
	u32 more = 0;

	for (; first[length] && length < size - 1; length++)
		to[length] = first[length];
	/* Measured before any of it is written, since it may be `to`. */
	while (second[more] && length + more < size - 1)
		more++;
	__builtin_memcpy(to + length, second, more);
	to[length + more] = '\0';
	return to;
}

int stp_string_compare(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return (u8)*a - (u8)*b;
}
