/* Building the string that a function gives.  Context: any. */
#ifndef STP_FUNCTIONS_RESULT_H
#define STP_FUNCTIONS_RESULT_H

#include "format/sink.h"
#include "stp_context.h"
#include "stp_module.h"

/* What does not fit in a string is cut off.  sink_finish() gives the result. */
STP_INLINE struct stp_sink result_sink(char *out)
{
	return (struct stp_sink){ .data = out, .room = stp_module.limits.string_size - 1 };
}

/* Copies up to `most` bytes. */
static inline const char *result_prefix(char *out, const char *text, s64 most)
{
	s64 length = 0;

	if (most >= stp_module.limits.string_size)
		most = stp_module.limits.string_size - 1;
	for (; length < most && text[length]; length++)
		out[length] = text[length];
	out[length] = '\0';
	return out;
}

STP_INLINE const char *result_text(char *out, const char *text)
{
	return result_prefix(out, text, stp_module.limits.string_size);
}

#endif
