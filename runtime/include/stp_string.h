/* The script's strings.  Context: any.  `size` is that of the buffer; longer text is cut. */
#ifndef STP_STRING_H
#define STP_STRING_H

#include "stp_types.h"

/* Both return `to`.  `from` and `first` may be `to` itself, and then so may `second`. */
const char *stp_string_copy(char *to, const char *from, u32 size);
const char *stp_string_join(char *to, const char *first, const char *second, u32 size);

/* Below, at or above 0, by unsigned bytes. */
int stp_string_compare(const char *a, const char *b) __attribute__((__pure__));

/* Text that differs only past the end of a buffer is equal, as it would be once stored. */
STP_INLINE int stp_string_equal(const char *a, const char *b, u32 size)
{
	u64 i = 0;

	for (; a[i] == b[i]; i++)
		if (!a[i])
			return 1;
	return i >= size - 1;
}

/* A key's hash is built up from 0, one part at a time, and then finished. */
STP_INLINE u64 stp_hash_long(u64 hash, s64 value)
{
	return (hash + (u64)value) * 0x9e3779b97f4a7c15ULL;
}

STP_INLINE u64 stp_hash_string(u64 hash, const char *text)
{
	while (*text)
		hash = hash * 131 + (u8)*text++;
	return stp_hash_long(hash, 1);
}

/* Multiplying only carries upwards, so the high half is folded down and mixed once more. */
STP_INLINE u32 stp_hash_finish(u64 hash)
{
	return (u32)(stp_hash_long(hash ^ hash >> 32, 0) >> 32);
}

#endif
