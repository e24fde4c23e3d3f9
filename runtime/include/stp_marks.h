/* Which bytes of a string came from traced data, so that the loader can escape just those.
 *
 * The translator knows that of most strings (analysis/origins.c).  One that mixes traced text with
 * the script's own control bytes, and may be printed, is marked: after its NUL comes a bit for each
 * byte, the lowest first, which is set if the byte was traced.  So it is also a plain string, and
 * only what copies it or builds on it has to know. */
#ifndef STP_MARKS_H
#define STP_MARKS_H

#include "stp_format.h"

/* Part of the module protocol and of the manifest. */
enum stp_origin {
	STP_OWN = 'o',
	STP_TRACED = 't',
	STP_MARKED = 'm',
};

#define STP_MARK_BYTES(length) (((length) + 7) / 8)

/* Of a buffer for a marked string, given that of one for a plain string. */
#define STP_MARKED_SIZE(size) ((size) + STP_MARK_BYTES(size))

struct stp_marks {
	int origin;
	const u8 *bits; /* if it is STP_MARKED */
};

STP_INLINE int stp_is_traced(struct stp_marks marks, u64 at)
{
	if (marks.origin != STP_MARKED)
		return marks.origin == STP_TRACED;
	return marks.bits[at / 8] >> at % 8 & 1;
}

/* The rest is the kernel's.  Context: a handler.  A buffer that is written to has STP_MARKED_SIZE()
 * of a string's size, and what does not fit in a string is cut and counted. */

struct stp_marks stp_marks_of(const char *text, int origin);

/* The bytes that a marked string takes, with its NUL and its marks. */
u32 stp_marked_size(const char *text) __attribute__((__pure__));

/* These give `to`, marked.  `from` and `first` may be `to` itself, and then so may `second`. */
const char *stp_marked_copy(char *to, const char *from, int origin);
const char *stp_marked_join(char *to, const char *first, int first_origin, const char *second,
			    int second_origin);

/* sprintf().  `origins` has one for each conversion. */
const char *stp_marked_format(char *to, const char *format, const union stp_value *args,
			      const char *origins);

/* Marks `count` bytes of a string that is being built, from `at` on, as those of `marks` are from
 * `offset` on.  Every byte must be marked before stp_marked_finish(), which gives the string. */
void stp_mark(struct stp_sink *sink, u64 at, u64 count, struct stp_marks marks, u64 offset);
const char *stp_marked_finish(struct stp_sink *sink);

/* Writes only the marks of a marked string, in a record, and returns their end. */
char *stp_put_marks(char *at, const char *text);

#endif
