/* The print family.  printf writes its format's number and its raw arguments, for the loader to
 * format; sprintf formats here. */
#include "runtime/include/stp_out.h"
#include "translator/emit/emit.h"

#include <inttypes.h>

struct argument {
	enum type type;
	const char *value;
	const char *length; /* for %m and %M, whose value then points at the bytes */
};

typedef VEC(struct argument) argument_list;

static const char *emit_size(struct emitter *em, const struct expr *e, s32 given,
			     argument_list *arguments)
{
	if (given != STP_FORMAT_ARGUMENT)
		return c_number(em, given);
	const char *value = emit_expr(em, kid(e, arguments->count));

	vec_push(em->arena, arguments, ((struct argument){ .type = TYPE_LONG, .value = value }));
	return value;
}

static void emit_conversion(struct emitter *em, const struct expr *e, const struct stp_piece *piece,
			    argument_list *arguments)
{
	const char *width = emit_size(em, e, piece->width, arguments);
	const char *precision = emit_size(em, e, piece->precision, arguments);
	const struct expr *operand = kid(e, arguments->count);
	struct argument argument = { .type = operand->type, .value = emit_expr(em, operand) };

	if (piece->conversion == 'm' || piece->conversion == 'M') {
		const char *bytes = take_slots(em, STP_FORMAT_MOST_MEMORY);

		argument.length = emit_temporary(em, TYPE_LONG, "stp_format_memory_length(%s, %s)",
						 width, precision);
		emit(em, "stp_copy_memory(c, %s, %s, %s, %d);", bytes, argument.value,
		     argument.length, piece->flag == '#');
		emit_check(em, operand->span);
		argument.type = TYPE_STRING;
		argument.value = bytes;
	}
	vec_push(em->arena, arguments, argument);
}

/* A display has a number of its own, so that the loader can tell it from a printf that is alike. */
static uint32_t format_number(struct emitter *em, const struct print *print)
{
	const char *key = textf(em, "%u %s", print->displays, print->format);
	struct format *format = table_get(&em->formats, key);

	if (!format) {
		format = arena_new(em->arena, struct format);
		*format = (struct format){ em->formats.entries.count, print };
		table_put(em->arena, &em->formats, key, format);
	}
	return format->number;
}

static void emit_record(struct emitter *em, const struct print *print,
			const argument_list *arguments)
{
	const char *at = new_name(em, "at");
	uint64_t size = 0;

	vec_each(argument, arguments) {
		if (argument.length)
			size += sizeof(u32) + STP_FORMAT_MOST_MEMORY;
		else
			size += argument.type == TYPE_STRING ? (uint64_t)em->u->limits.string_size
							     : sizeof(s64);
	}
	emit(em, "char *%s = stp_out_reserve(c, %" PRIu64 ");", at,
	     size < UINT32_MAX / 2 ? size : UINT32_MAX / 2);
	emit_open(em, "if (%s)", at);
	vec_each(argument, arguments) {
		if (argument.length)
			emit(em, "%s = stp_put_bytes(%s, %s, %s);", at, at, argument.value,
			     argument.length);
		else if (argument.type == TYPE_STRING)
			emit(em, "%s = stp_put_string(%s, %s, STP_STRING);", at, at,
			     argument.value);
		else
			emit(em, "%s = stp_put_long(%s, %s);", at, at, argument.value);
	}
	emit(em, "stp_out_commit(c, STP_RECORD_FORMAT + %u, %s);", format_number(em, print), at);
	emit_close(em, "");
}

static const char *emit_formatting(struct emitter *em, const char *format,
				   const argument_list *arguments, const char *into)
{
	text_list values = { 0 };

	vec_each(argument, arguments)
		vec_push(em->arena, &values,
			 textf(em, "{ .%s = %s }", c_member(argument.type), argument.value));
	return emit_temporary(
		em, TYPE_STRING, "stp_format_string(%s, STP_STRING, %s, %s)", into,
		c_string(em, format),
		values.count ? textf(em, "(union stp_value[]){ %s }", c_list(em, NULL, &values))
			     : "STP_NULL");
}

static const char *emit_histogram(struct emitter *em, const struct expr *e, const char *into)
{
	const struct expr *place = kid(kid(e, 0), 0);
	const char *stat = emit_statistic(em, place);

	if (into)
		emit(em, "stp_histogram_string(c, %s, %s, %s);", into, stat, layout_of(em, place));
	else
		emit(em, "stp_histogram_print(c, %s, %s);", stat, layout_of(em, place));
	emit_check(em, kid(e, 0)->span);
	return into ? into : "0";
}

const char *emit_print(struct emitter *em, const struct expr *e, const char *into)
{
	const char *format = e->print->format;
	argument_list arguments = { 0 };
	struct stp_piece piece;

	if (e->print->event) {
		emit_event(em, e);
		return "0";
	}
	if (e->print->to_string && !into)
		into = take_slots(em, 1);
	if (!format)
		return emit_histogram(em, e, into);
	for (const char *rest = format; (rest = stp_format_next(rest, &piece));)
		if (piece.conversion)
			emit_conversion(em, e, &piece, &arguments);
	if (into)
		return emit_formatting(em, format, &arguments, into);
	emit_record(em, e->print, &arguments);
	return "0";
}
