/* Marked strings.  While one is built, its marks wait past the end of the longest string. */
#include "data/result.h"

static u8 *waiting_marks(const struct stp_sink *sink)
{
	return (u8 *)sink->data + sink->room + 1;
}

struct stp_marks stp_marks_of(const char *text, int origin)
{
	if (origin != STP_MARKED)
		return (struct stp_marks){ .origin = origin };
	return (struct stp_marks){ origin, (const u8 *)text + stp_string_length(text) + 1 };
}

u32 stp_marked_size(const char *text)
{
	u32 length = stp_string_length(text);

	return length + 1 + STP_MARK_BYTES(length);
}

void stp_mark(struct stp_sink *sink, u64 at, u64 count, struct stp_marks marks, u64 offset)
{
	u64 end = at + count < sink->room ? at + count : sink->room;
	u8 *bits = waiting_marks(sink);

	while (at < end) {
		u32 taken = 8 - at % 8, value = marks.origin == STP_TRACED ? 0xff : 0;

		if (marks.origin == STP_MARKED) {
			value = marks.bits[offset / 8] >> offset % 8;
			taken = taken < 8 - offset % 8 ? taken : 8 - offset % 8;
		}
		taken = taken < end - at ? taken : end - at;
		u32 mask = ((1U << taken) - 1) << at % 8;

		bits[at / 8] = (bits[at / 8] & ~mask) | (value << at % 8 & mask);
		at += taken;
		offset += taken;
	}
}

/* A format can put a NUL inside the text, which then ends there. */
const char *stp_marked_finish(struct stp_sink *sink)
{
	u32 length = stp_string_length(result_finish(sink));

	__builtin_memmove(sink->data + length + 1, waiting_marks(sink), STP_MARK_BYTES(length));
	return sink->data;
}

static void append(struct stp_sink *sink, const char *text, u64 length, struct stp_marks marks)
{
	u64 at = sink->length < sink->room ? sink->length : sink->room;

	if (text != sink->data + at)
		__builtin_memcpy(sink->data + at, text,
				 length < sink->room - at ? length : sink->room - at);
	stp_mark(sink, at, length, marks, 0);
	sink->length += length;
}

const char *stp_marked_join(char *to, const char *first, int first_origin, const char *second,
			    int second_origin)
{
	struct stp_sink sink = result_sink(to);
	u32 length = stp_string_length(first), more = stp_string_length(second);
	struct stp_marks marks = { first_origin, (const u8 *)first + length + 1 };
	struct stp_marks more_marks = { second_origin, (const u8 *)second + more + 1 };

	if (first_origin == STP_MARKED && first == to) {
		__builtin_memmove(waiting_marks(&sink), marks.bits, STP_MARK_BYTES(length));
		sink.length = length;
	} else {
		append(&sink, first, length, marks);
	}
	if (second == to)
		more_marks.bits = waiting_marks(&sink);
	append(&sink, second, more, more_marks);
	return stp_marked_finish(&sink);
}

const char *stp_marked_copy(char *to, const char *from, int origin)
{
	if (origin != STP_MARKED)
		return stp_marked_join(to, from, origin, "", STP_OWN);
	return __builtin_memmove(to, from, stp_marked_size(from));
}

/* What a %s took from its argument lies between its padding. */
static void mark_text(struct stp_sink *sink, u64 at, const struct stp_piece *piece,
		      const char *text, int origin)
{
	s64 length = stp_string_length(text);

	if (piece->precision != STP_FORMAT_ABSENT && piece->precision < length)
		length = piece->precision;
	if (piece->flag != '-' && piece->width > length)
		at += piece->width - length;
	stp_mark(sink, at, length, stp_marks_of(text, origin), 0);
}

const char *stp_marked_format(char *to, const char *format, const union stp_value *args,
			      const char *origins)
{
	struct stp_sink sink = result_sink(to);
	struct stp_piece piece;

	while ((format = stp_format_next(format, &piece))) {
		int origin = piece.conversion ? *origins++ : STP_OWN;
		u64 at = sink.length;

		if (piece.conversion)
			args = stp_format_conversion(&sink, &piece, args);
		else
			sink_bytes(&sink, piece.text, piece.length);
		result_mark(&sink, at, piece.conversion == 's' ? STP_OWN : origin);
		if (piece.conversion == 's' && origin != STP_OWN)
			mark_text(&sink, at, &piece, args[-1].text, origin);
	}
	return stp_marked_finish(&sink);
}

char *stp_put_marks(char *at, const char *text)
{
	u32 length = stp_string_length(text);

	__builtin_memcpy(at, text + length + 1, STP_MARK_BYTES(length));
	return at + STP_MARK_BYTES(length);
}
