/* Building the string that a function gives.  Context: a handler. */
#ifndef STP_DATA_RESULT_H
#define STP_DATA_RESULT_H

#include "format/sink.h"
#include "stp_context.h"
#include "stp_marks.h"
#include "stp_module.h"
#include "stp_string.h"

/* What does not fit in a string is cut off.  To have that counted, go on until the sink's length
 * has passed its room. */
STP_INLINE struct stp_sink result_sink(char *out)
{
	return (struct stp_sink){ .data = out, .room = stp_module.limits.string_size - 1 };
}

static inline const char *result_finish(struct stp_sink *sink)
{
	if (stp_unlikely(sink->length > sink->room))
		stp_count_cut();
	return sink_finish(sink);
}

/* Gives one origin to all that has been written from `at` on. */
STP_INLINE void result_mark(struct stp_sink *sink, u64 at, int origin)
{
	stp_mark(sink, at, sink->length - at, (struct stp_marks){ .origin = origin }, 0);
}

/* Copies up to `most` bytes. */
static inline const char *result_prefix(char *out, const char *text, s64 most)
{
	s64 room = stp_module.limits.string_size - 1, length = 0;
	s64 end = most < room ? most : room;

	for (; stp_is_aligned(text) && length + (s64)sizeof(stp_word) <= end;
	     length += sizeof(stp_word)) {
		u64 word = stp_word_at((const stp_word *)(text + length));

		__builtin_memcpy(out + length, &word, sizeof(word));
		if (stp_word_ends(word))
			return out;
	}
	for (; length < end && text[length]; length++)
		out[length] = text[length];
	if (stp_unlikely(length < most && text[length]))
		stp_count_cut();
	out[length] = '\0';
	return out;
}

/* Unlike "", it is aligned, which makes it a quick key. */
STP_INLINE const char *result_empty(char *out)
{
	*out = '\0';
	return out;
}

STP_INLINE const char *result_text(char *out, const char *text)
{
	return result_prefix(out, text, stp_module.limits.string_size);
}

#endif
