/* The printf formatter and the histogram printer.  Both compile in the kernel, for sprintf(), and
 * in user space, where the translator checks formats and the loader prints records. */
#ifndef STP_FORMAT_H
#define STP_FORMAT_H

#include "stp_site.h"

/* Takes up to `room` bytes; `length` counts all that were offered.  No NUL is added. */
struct stp_sink {
	char *data;
	u64 room, length;
};

#define STP_FORMAT_ABSENT (-1)	    /* no width, or no precision */
#define STP_FORMAT_ARGUMENT (-2)    /* `*` */
#define STP_FORMAT_MOST_MEMORY 1024 /* bytes that one %m or %M shows */

/* A run of plain text, or one conversion. */
struct stp_piece {
	const char *text;
	u32 length;
	char conversion; /* one of "diuoxXpscbmM", or 0 for plain text, as "%%" is */
	char flag;	 /* one of "0+- #", or 0 */
	s32 width, precision;
	const char *error; /* the cause and the remedy, if the conversion is not valid */
};

/* Reads the piece that a format starts with, and returns the rest; NULL at its end.  A piece
 * with an error has no conversion; its text is what was read. */
const char *stp_format_next(const char *format, struct stp_piece *piece);

/* How many bytes a %m or %M shows, given its precision with any `*` filled in. */
s64 stp_format_memory_length(s64 precision);

#define STP_FORMAT_MOST_ESCAPE 4

/* Writes a byte as it would stand in a C literal, leaving quotes alone.  Returns the length. */
u32 stp_format_escape(char *out, u8 byte);

/* The length of the character that starts here, or 0 if it is cut short, overlong, a surrogate or
 * too large.  It reads no more than `left` bytes, and none past a NUL. */
u32 stp_utf8_decode(const char *text, u64 left, u32 *code);

#define STP_FORMAT_MOST_LABEL_BYTE 5

/* A Prometheus label value, in its quotes, and cut to fit.  Bytes that are not valid UTF-8, and
 * control bytes but for tab and newline, become the four characters \xNN.  So does a backslash that
 * would look like that, so no two values become one.  Returns 0 if it was cut. */
int stp_format_label(struct stp_sink *sink, const char *text);

/* Each `*` takes a number.  %s takes text; %m and %M take text that points at the bytes. */
void stp_format(struct stp_sink *sink, const char *format, const union stp_value *args);

/* Writes one conversion, and fills in each `*` of it.  Returns the arguments that are left. */
const union stp_value *stp_format_conversion(struct stp_sink *sink, struct stp_piece *piece,
					     const union stp_value *args);

/* Formats into a string of `size` bytes, cutting it to fit.  Returns out. */
const char *stp_format_string(char *out, u32 size, const char *format, const union stp_value *args);

/* From 4 and 16 bytes, in the order of the network. */
void stp_format_ipv4(struct stp_sink *sink, const u8 *bytes);
void stp_format_ipv6(struct stp_sink *sink, const u8 *bytes);

enum stp_shape_kind {
	STP_SHAPE_NONE,
	STP_SHAPE_LOG,
	STP_SHAPE_LINEAR
};

#define STP_MOST_BUCKETS 128

/* A log histogram has 128 buckets: 64 holds 0, 64 + n holds from 2^(n-1) to 2^n - 1, and 64 - n
 * the same values negated.  A linear one has a bucket for what is below `low`, one for each
 * step from low up to and including high, and one for what is above. */
struct stp_shape {
	u32 kind, buckets;
	s64 low, high, step;
};

/* Ends with a blank line; println() adds another. */
void stp_format_histogram(struct stp_sink *sink, const struct stp_shape *shape, const s64 *counts);

#endif
