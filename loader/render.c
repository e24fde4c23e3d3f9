#include "loader/render.h"

#include "stp_format.h"

#include <string.h>

#define MOST_DIGITS 20 /* with the sign */

/* Most conversions in most scripts are a bare %d or %s, so those two bypass the formatter. */
enum action {
	ACTION_END,
	ACTION_BYTE,
	ACTION_TEXT,
	ACTION_DECIMAL,
	ACTION_STRING,
	ACTION_FORMAT,
};

struct step {
	enum action action;
	struct stp_piece piece; /* with a NUL after its text */
};

struct render_format {
	const struct step *steps;
	size_t room; /* for all steps but ACTION_STRING and ACTION_FORMAT */
};

static enum action action_for(const struct stp_piece *piece)
{
	if (!piece->conversion)
		return piece->length == 1 ? ACTION_BYTE : ACTION_TEXT;
	if (piece->flag || piece->width != STP_FORMAT_ABSENT ||
	    piece->precision != STP_FORMAT_ABSENT)
		return ACTION_FORMAT;
	if (piece->conversion == 'd' || piece->conversion == 'i')
		return ACTION_DECIMAL;
	return piece->conversion == 's' ? ACTION_STRING : ACTION_FORMAT;
}

const struct render_format *render_prepare(struct arena *arena, const char *text)
{
	struct render_format *format = arena_new(arena, struct render_format);
	VEC(struct step) steps = { 0 };
	struct stp_piece piece;

	for (const char *rest; (rest = stp_format_next(text, &piece)); text = rest) {
		if (piece.error)
			return NULL;
		if (piece.conversion)
			piece.text = arena_strndup(arena, text, rest - text);
		else
			piece.text = arena_strndup(arena, piece.text, piece.length);
		format->room += piece.conversion ? MOST_DIGITS : piece.length;
		vec_push(arena, &steps, ((struct step){ action_for(&piece), piece }));
	}
	vec_push(arena, &steps, ((struct step){ .action = ACTION_END }));
	format->steps = steps.items;
	return format;
}

static char *put_decimal(char *to, int64_t number)
{
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	char digits[2 * MOST_DIGITS];
	char *first = digits + MOST_DIGITS;

	do {
		*--first = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);
	if (number < 0)
		*--first = '-';
	memcpy(to, first, MOST_DIGITS); /* a fixed size is a few moves, and there is room */
	return to + (digits + MOST_DIGITS - first);
}

/* These take one argument from `at`, and return where the next is, or NULL. */

static const char *take_number(const char *at, const char *end, s64 *number)
{
	if (!at || end - at < (ptrdiff_t)sizeof(*number))
		return NULL;
	memcpy(number, at, sizeof(*number));
	return at + sizeof(*number);
}

static const char *take_string(const char *at, const char *end, const char **text)
{
	const char *last = at ? memchr(at, '\0', end - at) : NULL;

	*text = at;
	return last ? last + 1 : NULL;
}

static const char *take_bytes(const char *at, const char *end, const char **bytes, u32 *length)
{
	if (!at || end - at < (ptrdiff_t)sizeof(*length))
		return NULL;
	memcpy(length, at, sizeof(*length));
	*bytes = at + sizeof(*length);
	return *length <= end - *bytes ? *bytes + *length : NULL;
}

static struct stp_sink room_in(struct buffer *out, size_t least)
{
	char *data = buffer_reserve(out, least);

	return (struct stp_sink){ .data = data, .room = out->room - out->length - 1 };
}

static const char *convert(struct buffer *out, const struct stp_piece *piece, const char *at,
			   const char *end)
{
	union stp_value args[3] = { 0 };
	union stp_value *next = args;
	s64 width = piece->width;
	s64 precision = piece->precision;
	struct stp_sink sink = { 0 };
	u32 length;

	if (piece->width == STP_FORMAT_ARGUMENT) {
		at = take_number(at, end, &width);
		next++->number = width;
	}
	if (piece->precision == STP_FORMAT_ARGUMENT) {
		at = take_number(at, end, &precision);
		next++->number = precision;
	}
	if (piece->conversion == 's') {
		at = take_string(at, end, &next->text);
	} else if (piece->conversion == 'm' || piece->conversion == 'M') {
		at = take_bytes(at, end, &next->text, &length);
		if (at && length < stp_format_memory_length(width, precision))
			return NULL;
	} else {
		at = take_number(at, end, &next->number);
	}
	if (!at)
		return NULL;
	do {
		sink = room_in(out, sink.length);
		stp_format(&sink, piece->text, args);
	} while (sink.length > sink.room);
	out->length += sink.length;
	return at;
}

bool render_printf(struct buffer *out, const struct render_format *format, const char *at,
		   size_t size)
{
	const char *end = at + size;
	size_t room = format->room + size;
	char *to = out->room - out->length > room ? out->data + out->length
						  : buffer_reserve(out, room);
	s64 number;

	for (const struct step *step = format->steps;; step++) {
		if (step->action == ACTION_BYTE) {
			*to++ = *step->piece.text;
		} else if (step->action == ACTION_DECIMAL) {
			at = take_number(at, end, &number);
			if (!at)
				return false;
			to = put_decimal(to, number);
		} else if (step->action == ACTION_STRING) {
			while (at < end && *at)
				*to++ = *at++;
			if (at++ == end)
				return false;
		} else if (step->action == ACTION_TEXT) {
			to = mempcpy(to, step->piece.text, step->piece.length);
		} else {
			out->length = to - out->data;
			if (step->action == ACTION_END)
				return true;
			at = convert(out, &step->piece, at, end);
			if (!at)
				return false;
			to = buffer_reserve(out, room);
		}
	}
}

bool render_text(struct buffer *out, const char *payload, size_t size)
{
	const char *text;
	u32 length;

	if (!take_bytes(payload, payload + size, &text, &length))
		return false;
	buffer_add(out, text, length);
	return true;
}

bool render_histogram(struct buffer *out, const char *payload, size_t size)
{
	s64 counts[STP_MOST_BUCKETS] = { 0 };
	struct stp_sink sink = { 0 };
	struct stp_shape shape;

	if (size < sizeof(shape))
		return false;
	memcpy(&shape, payload, sizeof(shape));
	if (shape.buckets > STP_MOST_BUCKETS || size - sizeof(shape) < shape.buckets * sizeof(s64))
		return false;
	memcpy(counts, payload + sizeof(shape), shape.buckets * sizeof(s64));
	do {
		sink = room_in(out, sink.length);
		stp_format_histogram(&sink, &shape, counts);
	} while (sink.length > sink.room);
	out->length += sink.length;
	return true;
}
