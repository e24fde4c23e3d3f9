/* The script's strings.  Context: any. */
#ifndef STP_STRING_H
#define STP_STRING_H

#include "stp_site.h"

/* Returns `to`, which `from` may be.  What does not fit in `size` bytes is left out. */
const char *stp_string_copy(char *to, const char *from, u32 size);

u32 stp_string_length(const char *text) __attribute__((__pure__));

/* These return `to`, which has room for a string, and count the cut if that is too little.
 * `first` may be `to` itself, and then so may `second`.  Context: a handler. */
const char *stp_string_take(char *to, const char *from);
const char *stp_string_join(char *to, const char *first, const char *second);
const char *stp_string_format(char *to, const char *format, const union stp_value *args);

/* Counts a string that lost bytes to MAXSTRINGLEN, or to any limit that the script did not give.
 * The first is for a handler.  With no site, the caller tells the user where it happened. */
void stp_count_cut(void) __attribute__((__cold__));
void stp_count_cut_at(const struct stp_site *site) __attribute__((__cold__));

/* How many bytes a %m or %M is to read.  It counts a cut, so ask once for each conversion. */
s64 stp_memory_length(s64 precision);

/* Below, at or above 0, by unsigned bytes. */
int stp_string_compare(const char *a, const char *b) __attribute__((__pure__));

/* Keys are hashed and compared a word at a time.  An aligned word never crosses into another page,
 * so it can be read whole even if the string ends inside it.  The script's literals, its frames and
 * its rows are all aligned; any other string goes byte by byte. */
typedef u64 __attribute__((__may_alias__)) stp_word;

#ifdef __has_feature
#define STP_HAS_FEATURE(name) __has_feature(name)
#else
#define STP_HAS_FEATURE(name) 0
#endif

/* KASAN would object to the bytes past a string's end, so it checks only the word's first. */
#if defined(__SANITIZE_ADDRESS__) || STP_HAS_FEATURE(address_sanitizer)
static __attribute__((__no_sanitize_address__, __noinline__, __unused__)) u64
stp_word_unchecked(const stp_word *word)
{
	return *(const volatile stp_word *)word;
}

STP_INLINE u64 stp_word_at(const stp_word *word)
{
	char first = *(const volatile char *)word;

	return first ? stp_word_unchecked(word) : 0;
}
#else
STP_INLINE u64 stp_word_at(const stp_word *word)
{
	return *word;
}
#endif

STP_INLINE u64 stp_first_word(const char *aligned)
{
	return stp_word_at((const stp_word *)aligned);
}

STP_INLINE int stp_is_aligned(const char *text)
{
#ifdef STP_BPF
	return 1; /* its heap has no pages, so a word can be read anywhere */
#else
	return !((unsigned long)text % sizeof(stp_word));
#endif
}

/* Nonzero if the word has a NUL; then its lowest set bit is the top bit of the first one. */
STP_INLINE u64 stp_word_ends(u64 word)
{
	return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;
}

/* How many bytes come before that NUL. */
STP_INLINE u64 stp_word_length(u64 ends)
{
#ifdef STP_BPF
	return ((ends & -ends) >> 7) * 0x0001020304050607ULL >> 56; /* it cannot count zeros */
#else
	return (u64)__builtin_ctzll(ends) / 8;
#endif
}

/* The word with all that follows its first NUL cleared. */
STP_INLINE u64 stp_word_trimmed(u64 word, u64 ends)
{
	return word & (ends ^ (ends - 1));
}

int stp_bytes_equal(const char *a, const char *b, u32 size) __attribute__((__pure__));

/* Text that differs only past the end of a buffer is equal, as it would be once stored. */
STP_INLINE int stp_string_equal(const char *stored, const char *text, u32 size)
{
	for (u64 i = 0; stp_likely(stp_is_aligned(text)); i++) {
		u64 word = stp_word_at((const stp_word *)text + i);
		u64 ends = stp_word_ends(word);
		u64 difference = word ^ stp_word_at((const stp_word *)stored + i);

		if (ends && !stp_word_trimmed(difference, ends))
			return 1;
		if (ends || difference)
			break;
	}
	return stp_bytes_equal(stored, text, size);
}

/* A key's hash is built up from 0, one part at a time, and then finished. */
STP_INLINE u64 stp_hash_long(u64 hash, s64 value)
{
	return (hash + (u64)value) * 0x9e3779b97f4a7c15ULL;
}

/* Turning the hash round lets the high bits of one word reach the low bits of the result. */
STP_INLINE u64 stp_hash_word(u64 hash, u64 word)
{
	hash = stp_hash_long(hash, (s64)word);
	return hash << 29 | hash >> 35;
}

u64 stp_hash_bytes(u64 hash, const char *text) __attribute__((__pure__));

STP_INLINE u64 stp_hash_string(u64 hash, const char *text)
{
	const stp_word *word = (const stp_word *)text;

	if (stp_unlikely(!stp_is_aligned(text)))
		return stp_hash_bytes(hash, text);
	for (; !stp_word_ends(stp_word_at(word)); word++)
		hash = stp_hash_word(hash, *word);
	return stp_hash_word(hash,
			     stp_word_trimmed(stp_word_at(word), stp_word_ends(stp_word_at(word))));
}

/* Multiplying only carries upwards, so the high half is folded down and mixed once more. */
STP_INLINE u32 stp_hash_finish(u64 hash)
{
	return (u32)(stp_hash_long(hash ^ hash >> 32, 0) >> 32);
}

#endif
