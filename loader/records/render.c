#include "loader/records/render.h"

#include "common/text/decimal.h"
#include "common/text/quote.h"
#include "stp_out.h"
#include "stp_protocol.h"
#include "stp_string.h"

#include <string.h>
#include <sys/param.h>

/* Most conversions in most scripts are a bare %d or %s, so those two bypass the formatter. */
enum action {
	ACTION_END,
	ACTION_TEXT,
	ACTION_WORD, /* nothing but its `after` */
	ACTION_DECIMAL,
	ACTION_STRING,
	ACTION_FORMAT,
};

struct step {
	enum action action;
	struct stp_piece piece; /* with a NUL after its text */
	enum stp_origin origin; /* STP_OWN if nothing is to be escaped */

	/* Short text after a piece is part of its step. */
	char after[sizeof(u64)];
	size_t after_length;
};

struct render_format {
	const struct step *steps;
	size_t room; /* for all steps but ACTION_STRING and ACTION_FORMAT */
	bool has_marks, needs_marks;
};

static enum action action_for(const struct stp_piece *piece)
{
	if (!piece->conversion)
		return ACTION_TEXT;
	if (piece->flag || piece->width != STP_FORMAT_ABSENT ||
	    piece->precision != STP_FORMAT_ABSENT)
		return ACTION_FORMAT;
	if (piece->conversion == 'd' || piece->conversion == 'i')
		return ACTION_DECIMAL;
	return piece->conversion == 's' ? ACTION_STRING : ACTION_FORMAT;
}

static bool joins(struct step *last, const struct stp_piece *piece)
{
	if (piece->conversion || last->after_length + piece->length > sizeof(last->after))
		return false;
	memcpy(last->after + last->after_length, piece->text, piece->length);
	last->after_length += piece->length;
	return true;
}

const struct render_format *render_prepare(struct arena *arena, const char *text,
					   const char *origins, bool escapes)
{
	struct render_format *format = arena_new(arena, struct render_format);
	VEC(struct step) steps = { 0 };
	struct stp_piece piece;

	format->room = sizeof(u64); /* for the last word that is copied whole */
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
		format->room += piece.conversion ? DECIMAL_ROOM : piece.length;
		if (steps.count && joins(&steps.items[steps.count - 1], &piece))
			continue;
		struct step word = { .action = ACTION_WORD };

		if (joins(&word, &piece)) {
			vec_push(arena, &steps, word);
			continue;
		}
		vec_push(arena, &steps,
			 ((struct step){ .action = origin == STP_OWN ? action_for(&piece)
								     : ACTION_FORMAT,
					 .piece = piece,
					 .origin = origin }));
	}
	vec_push(arena, &steps, ((struct step){ .action = ACTION_END }));
	format->steps = steps.items;
	return format;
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

/* Copies a string argument.  Returns its length, or -1 if it has no end. */
STP_INLINE ptrdiff_t copy_string(char *to, const char *at, const char *end)
{
	ptrdiff_t length = 0;

	for (u64 word; end - at - length >= (ptrdiff_t)sizeof(word); length += sizeof(word)) {
		memcpy(&word, at + length, sizeof(word));
		memcpy(to + length, &word, sizeof(word));
		if (stp_word_ends(word))
			return length + (ptrdiff_t)stp_word_length(stp_word_ends(word));
	}
	for (; length < end - at; length++)
		if (!(to[length] = at[length]))
			return length;
	return -1;
}

/* Goes on from `step` until one that is no bare %d or %s, and returns that; or NULL if an argument
 * is cut short.  It calls nothing, and so keeps all in registers. */
STP_INLINE const struct step *put_bare(const struct step *step, char **out, const char **from,
				       const char *end)
{
	const char *at = *from;
	char *to = *out;

	for (;; step++) {
		if (step->action == ACTION_DECIMAL) {
			s64 number;

			if (end - at < (ptrdiff_t)sizeof(number))
				return NULL;
			memcpy(&number, at, sizeof(number));
			at += sizeof(number);
			to = put_decimal(to, number);
		} else if (step->action == ACTION_STRING) {
			ptrdiff_t length = copy_string(to, at, end);

			if (length < 0)
				return NULL;
			to += length;
			at += length + 1;
		} else if (step->action != ACTION_WORD) {
			*out = to;
			*from = at;
			return step;
		}
		memcpy(to, step->after, sizeof(step->after));
		to += step->after_length;
	}
}

bool render_printf(struct buffer *out, const struct render_format *format, const char *at,
		   size_t size)
{
	const char *end = at + size;
	const char *bits = format->needs_marks ? at + render_arguments_size(format, at, size) : end;

	for (const struct step *step = format->steps;; step++) {
		char *to = buffer_reserve(out, format->room + size);

		step = put_bare(step, &to, &at, end);
		out->length = to - out->data;
		if (!step || step->action == ACTION_END)
			return step;
		if (step->action == ACTION_TEXT)
			buffer_add(out, step->piece.text, step->piece.length);
		else if (!(at = convert(out, step, at, end, &bits)))
			return false;
		buffer_add(out, step->after, step->after_length);
	}
}

bool render_is_bare(const struct render_format *format)
{
	const struct step *step = format->steps;

	while (step->action >= ACTION_WORD && step->action < ACTION_FORMAT)
		step++;
	return step->action == ACTION_END;
}

/* What is odd in any way is left for the caller, who will meet it alone. */
void render_span(struct buffer *out, const struct render_format *const *formats, uint32_t count,
		 struct record_span *span)
{
	const size_t time_size = sizeof(struct stp_record) + sizeof(u64);
	const char *at = span->at, *const full = out->data + out->room;
	char *to = out->data + out->length;

	while (at < span->end) {
		const struct stp_record *record = (const void *)at;

		if (record->kind == STP_RECORD_TIME && record->size == time_size) {
			if ((size_t)(span->end - at) <= time_size ||
			    *(const u64 *)(record + 1) > span->until)
				break;
			span->time = *(const u64 *)(record + 1);
			record = (const void *)(at += time_size);
		}
		size_t index = record->kind - STP_RECORD_FORMAT, size = record->size;
		const struct render_format *format = index < count ? formats[index] : NULL;
		const char *arguments = (const char *)(record + 1);

		if (!format || size < sizeof(*record) || size > (size_t)(span->end - at) ||
		    format->room + size >= (size_t)(full - to) ||
		    !put_bare(format->steps, &to, &arguments, at + size))
			break;
		at += STP_RECORD_SPAN(size);
		span->taken++;
	}
	span->at = at;
	out->length = to - out->data;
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
