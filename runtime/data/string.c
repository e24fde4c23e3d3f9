#include "data/result.h"

const char *stp_string_copy(char *to, const char *from, u32 size)
{
	u64 i = 0;

	if (stp_is_aligned(from) && stp_is_aligned(to)) {
		for (; i + sizeof(stp_word) <= size; i += sizeof(stp_word)) {
			u64 word = stp_word_at((const stp_word *)(from + i));

			*(stp_word *)(to + i) = word;
			if (stp_word_ends(word))
				return to;
		}
		i -= i == size;
	}
	for (; from[i] && i < size - 1; i++)
		to[i] = from[i];
	to[i] = '\0';
	return to;
}

u32 stp_string_length(const char *text)
{
	const char *at = text;
	u64 ends;

	for (; !stp_is_aligned(at); at++)
		if (!*at)
			return at - text;
	while (!(ends = stp_word_ends(stp_word_at((const stp_word *)at))))
		at += sizeof(stp_word);
	return at - text + stp_word_length(ends);
}

const char *stp_string_take(char *to, const char *from)
{
	return result_text(to, from);
}

const char *stp_string_join(char *to, const char *first, const char *second)
{
	u32 size = stp_module.limits.string_size;
	u32 length = stp_string_length(first == to ? to : stp_string_copy(to, first, size));
	u32 more = stp_string_length(second);

	if (stp_unlikely(length + more >= size)) {
		stp_count_cut();
		more = size - 1 - length;
	}
	__builtin_memcpy(to + length, second, more);
	to[length + more] = '\0';
	return to;
}

const char *stp_string_format(char *to, const char *format, const union stp_value *args)
{
	struct stp_sink sink = result_sink(to);

	stp_format(&sink, format, args);
	return result_finish(&sink);
}

int stp_string_compare(const char *a, const char *b)
{
	while (stp_is_aligned(a) && stp_is_aligned(b)) {
		u64 left = stp_word_at((const stp_word *)a),
		    right = stp_word_at((const stp_word *)b);
		u64 ends = stp_word_ends(left), difference = stp_word_trimmed(left ^ right, ends);

		if (difference) {
			/* The bytes up to the first that differs, which is then the highest. */
			u64 mask = ((difference ^ (difference - 1)) & 0x0101010101010101ULL) * 0xff;

			return (left & mask) < (right & mask) ? -1 : 1;
		}
		if (ends)
			return 0;
		a += sizeof(stp_word);
		b += sizeof(stp_word);
	}
	while (*a && *a == *b)
		a++, b++;
	return (u8)*a - (u8)*b;
}

int stp_bytes_equal(const char *a, const char *b, u32 size)
{
	u64 i = 0;

	for (; a[i] == b[i]; i++)
		if (!a[i])
			return 1;
	return i >= size - 1;
}

/* The same hash as stp_hash_string() gives for an aligned copy. */
u64 stp_hash_bytes(u64 hash, const char *text)
{
	for (;;) {
		u64 word = 0;
		u32 length = 0;

		for (; length < sizeof(word) && *text; length++)
			word |= (u64)(u8)*text++ << 8 * length;
		hash = stp_hash_word(hash, word);
		if (length < sizeof(word))
			return hash;
	}
}
