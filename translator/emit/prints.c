/* The print family.  printf writes its format's number and its raw arguments, for the loader to
 * format; sprintf formats here. */
#include "runtime/include/stp_out.h"
#include "translator/emit/emit.h"
#include "translator/passes/passes.h"

struct argument {
	enum type type;
	const char *value;
	const char *length; /* for %m and %M, whose value then points at the bytes */
	bool is_marked;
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
	struct argument argument = { .type = operand->type,
				     .value = emit_expr(em, operand),
				     .is_marked = operand->origin == STP_MARKED };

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
static uint32_t format_number(struct emitter *em, const struct expr *e)
{
	const struct print *print = e->print;
	const char *origins = print_origins(em->u, e);
	const char *key = textf(em, "%u %s %s", print->displays, origins, print->format);
	struct format *format = table_get(&em->formats, key);

	if (!format) {
		format = arena_new(em->arena, struct format);
		*format = (struct format){ em->formats.entries.count, print, origins };
		table_put(em->arena, &em->formats, key, format);
	}
	return format->number;
}

static const char *emit_reserve(struct emitter *em, const argument_list *arguments)
{
	const char *at = new_name(em, "at");
	struct record_size size = { 0 };

	vec_each(argument, arguments) {
		if (argument.length)
			size.fixed += sizeof(u32) + STP_FORMAT_MOST_MEMORY;
		else if (argument.type == TYPE_STRING)
			record_add_string(em, &size, argument.value, argument.is_marked);
		else
			size.fixed += sizeof(s64);
	}
	if (size.measures.count)
		emit(em, "char *%s = stp_out_try(c, %s) ?: stp_out_reserve(c, %s);", at,
		     c_record_most(em, &size), c_record_exact(em, &size));
	else
		emit(em, "char *%s = stp_out_reserve(c, %s);", at, c_record_most(em, &size));
	return at;
}

static void emit_record(struct emitter *em, const struct expr *e, const argument_list *arguments)
{
	const char *at = emit_reserve(em, arguments);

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
	vec_each(argument, arguments)
		if (argument.is_marked)
			emit(em, "%s = stp_put_marks(%s, %s);", at, at, argument.value);
	emit(em, "stp_out_commit(c, STP_RECORD_FORMAT + %u, %s);", format_number(em, e), at);
	emit_close(em, "");
}

/* The compiler reuses the stack that the arguments take only once their block has ended. */
static const char *emit_formatting(struct emitter *em, const struct expr *e,
				   const argument_list *arguments, const char *into)
{
	const char *format = c_string(em, e->print->format);
	text_list values = { 0 };

	vec_each(argument, arguments)
		vec_push(em->arena, &values,
			 textf(em, "{ .%s = %s }", c_member(argument.type), argument.value));
	const char *array =
		values.count ? textf(em, "(union stp_value[]){ %s }", c_list(em, NULL, &values))
			     : "STP_NULL";

	if (e->origin == STP_MARKED)
		emit(em, "{ stp_marked_format(%s, %s, %s, \"%s\"); }", into, format, array,
		     print_origins(em->u, e));
	else
		emit(em, "{ stp_string_format(%s, %s, %s); }", into, format, array);
	return emit_temporary(em, TYPE_STRING, "%s", into);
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
		return emit_formatting(em, e, &arguments, into);
	emit_record(em, e, &arguments);
	return "0";
}
