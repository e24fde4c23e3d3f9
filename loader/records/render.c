#include "loader/records/render.h"

#include "common/text/quote.h"

#include <string.h>
#include <sys/param.h>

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
	enum stp_origin origin; /* STP_OWN if nothing is to be escaped */
};

struct render_format {
	const struct step *steps;
	size_t room; /* for all steps but ACTION_STRING and ACTION_FORMAT */
	bool has_marks, needs_marks;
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

const struct render_format *render_prepare(struct arena *arena, const char *text,
					   const char *origins, bool escapes)
{
	struct render_format *format = arena_new(arena, struct render_format);
	VEC(struct step) steps = { 0 };
	struct stp_piece piece;

	format->has_marks = strchr(origins, STP_MARKED);
	format->needs_marks = format->has_marks && escapes;
	for (const char *rest; (rest = stp_format_next(text, &piece)); text = rest) {
		enum stp_origin origin = piece.conversion && *origins ? *origins++ : STP_OWN;

		if (piece.error || (origin == STP_MARKED && piece.conversion != 's'))
			return NULL;
		if (!escapes)
			origin = STP_OWN;
		if (piece.conversion)
			piece.text = arena_strndup(arena, text, rest - text);
		else
			piece.text = arena_strndup(arena, piece.text, piece.length);
		format->room += piece.conversion ? MOST_DIGITS : piece.length;
		vec_push(arena, &steps,
			 ((struct step){ origin == STP_OWN ? action_for(&piece) : ACTION_FORMAT,
					 piece, origin }));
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

/* Takes all the arguments of one conversion, of which there are at most three. */
static const char *take_arguments(const char *at, const char *end, const struct stp_piece *piece,
				  union stp_value *next)
{
	s64 width = piece->width;
	s64 precision = piece->precision;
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
		if (at && length < stp_format_memory_length(precision))
			return NULL;
	} else {
		at = take_number(at, end, &next->number);
	}
	return at;
}

size_t render_arguments_size(const struct render_format *format, const char *payload, size_t size)
{
	const char *at = payload;
	union stp_value args[3];

	if (!format->has_marks)
		return size;
	for (const struct step *step = format->steps; step->action != ACTION_END; step++)
		if (step->piece.conversion)
			at = take_arguments(at, payload + size, &step->piece, args);
	return at ? (size_t)(at - payload) : size;
}

/* Returns the piece with each `*` filled in, and leaves *args past those that it took. */
static struct stp_piece add_conversion(struct buffer *out, const struct stp_piece *piece,
				       const union stp_value **args)
{
	struct stp_sink sink = { 0 };
	const union stp_value *rest;
	struct stp_piece filled;

	do {
		filled = *piece;
		sink = room_in(out, sink.length);
		rest = stp_format_conversion(&sink, &filled, *args);
	} while (sink.length > sink.room);
	out->length += sink.length;
	*args = rest;
	return filled;
}

/* Writes a conversion again, in place of what is there from `start` on.  The precision counts the
 * bytes as they were, and the width counts them escaped.  `marks` is moved past those of a %s. */
static bool escape_conversion(struct buffer *out, size_t start, struct stp_piece piece,
			      const union stp_value *value, struct stp_marks *marks,
			      const char *end)
{
	AUTO_BUFFER struct buffer raw = { 0 }, escaped = { 0 };
	struct stp_piece padding = { .conversion = 's',
				     .flag = piece.flag == '-' ? '-' : 0,
				     .width = piece.width,
				     .precision = STP_FORMAT_ABSENT };
	size_t used = marks->origin == STP_MARKED ? STP_MARK_BYTES(strlen(value->text)) : 0;

	if (quote_is_harmless(out->data + start, out->length - start) || piece.conversion == 'b') {
		quote_traced_end(out, start);
	} else {
		if (used > (size_t)(end - (const char *)marks->bits))
			return false;
		piece.width = STP_FORMAT_ABSENT;
		piece.flag = piece.flag == '#' ? '#' : 0;
		add_conversion(&raw, &piece, &value);
		quote_traced(&escaped, raw.data, raw.length, *marks);
		out->length = start;
		value = &(union stp_value){ .text = buffer_text(&escaped) };
		add_conversion(out, &padding, &value);
	}
	marks->bits += MIN(used, (size_t)(end - (const char *)marks->bits));
	return true;
}

/* `bits` is where the marks of the next marked string are. */
static __attribute__((noinline)) const char *convert(struct buffer *out, const struct step *step,
						     const char *at, const char *end,
						     const char **bits)
{
	union stp_value taken[3] = { 0 };
	const union stp_value *args = taken;
	struct stp_marks marks = { step->origin, (const u8 *)*bits };
	size_t start = out->length;

	at = take_arguments(at, end, &step->piece, taken);
	if (!at)
		return NULL;
	struct stp_piece filled = add_conversion(out, &step->piece, &args);

	if (step->origin != STP_OWN &&
	    !escape_conversion(out, start, filled, args - 1, &marks, end))
		return NULL;
	*bits = (const char *)marks.bits;
	return at;
}

bool render_printf(struct buffer *out, const struct render_format *format, const char *at,
		   size_t size)
{
	const char *end = at + size;
	const char *bits = format->needs_marks ? at + render_arguments_size(format, at, size) : end;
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
			at = convert(out, step, at, end, &bits);
			if (!at)
				return false;
			to = buffer_reserve(out, room);
		}
	}
}

/* Reads what follows text of that length.  Marks that are missing make it all traced. */
static struct stp_marks take_origin(const char *at, const char *end, size_t length,
				    enum stp_origin usual)
{
	if (at >= end)
		return (struct stp_marks){ .origin = usual };
	if (*at == STP_MARKED && (size_t)(end - at - 1) >= STP_MARK_BYTES(length))
		return (struct stp_marks){ STP_MARKED, (const u8 *)at + 1 };
	return (struct stp_marks){ .origin = *at == STP_OWN ? STP_OWN : STP_TRACED };
}

static size_t without_newline(const char *text, size_t length)
{
	return length - (length && text[length - 1] == '\n');
}

void render_message(struct buffer *out, const char *message, size_t size, enum stp_origin usual)
{
	size_t length = strlen(message);

	quote_traced(out, message, without_newline(message, length),
		     take_origin(message + length + 1, message + size, length, usual));
}

bool render_text(struct buffer *out, const char *payload, size_t size, bool escapes)
{
	const char *text, *end = payload + size;
	u32 length;
	const char *rest = take_bytes(payload, end, &text, &length);

	if (!rest)
		return false;
	size_t escaped = escapes ? without_newline(text, length) : 0;

	quote_traced(out, text, escaped, take_origin(rest, end, escaped, STP_OWN));
	buffer_add(out, text + escaped, length - escaped);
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
