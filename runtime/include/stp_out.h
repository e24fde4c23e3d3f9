/* Writing records.  Context: a handler.  Only begin, end and error probes wait for room.
 * A handler's records are ordered by the time of its first, so it takes its locks before that. */
#ifndef STP_OUT_H
#define STP_OUT_H

#include "stp_context.h"
#include "stp_string.h"

/* Part of the module protocol: a kind keeps its number and its payload.  A text or a warning may be
 * followed by a byte with its origin, and then by its marks if it has any: see stp_marks.h. */
enum stp_record_kind {
	STP_RECORD_PADDING,
	STP_RECORD_GAP,	      /* a struct stp_gap, or only its count if it is of this CPU */
	STP_RECORD_TEXT,      /* a u32 length, and the bytes to print */
	STP_RECORD_WARNING,   /* a string */
	STP_RECORD_COMMAND,   /* a string for the shell */
	STP_RECORD_HISTOGRAM, /* a struct stp_shape, an s64 for each bucket, and a name */
	STP_RECORD_TIME,      /* a u64 from stp_clock_ns(), for the records up to the next one */
	STP_RECORD_SWITCH,    /* nothing: the output goes on in its next file */
	STP_RECORD_STACK,     /* a struct stp_stack, to print */
	STP_RECORD_SAMPLE,    /* a struct stp_stack, for the sink */
	STP_RECORD_OBJECT,    /* nothing: a hit has met a file that the loader should claim */
	STP_RECORD_PROFILE,   /* a struct stp_profile_sample, and a struct stp_stack */
	STP_RECORD_WAKE,      /* a u32: the thread of a struct stp_profile_sample runs again */

	/* The nth format of the manifest is this + n.  Each argument follows with no padding: a
	 * long as 8 bytes, a string with its NUL, and for %m and %M a u32 length and the bytes.
	 * The marks of those strings that have any come last. */
	STP_RECORD_FORMAT = 256,

	/* The nth event of the manifest is this + n.  If the context has stacks, a u64 size and a
	 * struct stp_stack come first.  The rest of the context and then the fields follow with no
	 * padding, each as wide as its type. */
	STP_RECORD_EVENT = 1 << 24,
};

/* Records were dropped here. */
struct stp_gap {
	u64 count, cpu;
};

/* Returns room for a payload of up to `size` bytes, aligned to 8, or NULL when the record has
 * been counted as dropped.  Nothing is written unless stp_out_commit() follows. */
char *stp_out_reserve(struct stp_context *c, u32 size);

/* The same, but it gives NULL, and drops nothing, unless that much is known to be free.  Asking it
 * for the most that strings could take nearly always saves measuring them. */
char *stp_out_try(struct stp_context *c, u32 size);

/* `end` is just past the payload. */
void stp_out_commit(struct stp_context *c, u32 kind, const char *end);

/* Writes a whole STP_RECORD_TEXT. */
void stp_out_text(struct stp_context *c, const char *text, u32 length);

/* The low `size` bytes of the value, which is 1, 2, 4 or 8. */
STP_INLINE char *stp_put_number(char *at, s64 value, u32 size)
{
	const char *bytes = (const char *)&value;

	__builtin_memcpy(at, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? bytes + 8 - size : bytes,
			 size);
	return at + size;
}

/* Takes up to `size` bytes, the NUL included.  It may write a word past them, for which a
 * reservation has room. */
char *stp_put_any_string(char *at, const char *text, u32 size);

STP_INLINE char *stp_put_string(char *at, const char *text, u32 size)
{
	u64 word = stp_is_aligned(text) ? stp_word_at((const stp_word *)text) : ~0ULL;

	if (!stp_word_ends(word))
		return stp_put_any_string(at, text, size);
	__builtin_memcpy(at, &word, sizeof(word));
	return at + stp_word_length(stp_word_ends(word)) + 1;
}

#endif
