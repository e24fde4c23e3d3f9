/* Writing to a sink.  Context: any. */
#ifndef STP_FORMAT_SINK_H
#define STP_FORMAT_SINK_H

#include "stp_format.h"

STP_INLINE void sink_byte(struct stp_sink *sink, char byte)
{
	if (stp_likely(sink->length < sink->room))
		sink->data[sink->length] = byte;
	sink->length++;
}

/* A count below 1 writes nothing. */
static inline void sink_repeat(struct stp_sink *sink, char byte, s64 count)
{
	for (; count > 0 && sink->length < sink->room; count--)
		sink->data[sink->length++] = byte;
	if (count > 0)
		sink->length += count;
}

static inline void sink_bytes(struct stp_sink *sink, const char *bytes, s64 count)
{
	for (s64 i = 0; i < count; i++)
		sink_byte(sink, bytes[i]);
}

STP_INLINE void sink_text(struct stp_sink *sink, const char *text)
{
	while (*text)
		sink_byte(sink, *text++);
}

/* Ends the text of a sink whose data has one byte more than its room, and returns that text. */
static inline const char *sink_finish(struct stp_sink *sink)
{
	sink->data[sink->length < sink->room ? sink->length : sink->room] = '\0';
	return sink->data;
}

#endif
