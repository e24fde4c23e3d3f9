/* The print family.  printf writes its format's number and its raw arguments, for the loader to
 * format; sprintf formats in the kernel. */
#include "translator/providers/provider.h"
#include "common/formats/manifest.h"
#include "translator/analysis/analysis.h"
#include "translator/lower/lowerer.h"

struct arguments {
	const struct expr *print;
	uint32_t taken; /* of its children */
	ir_operand_list values;
	struct buffer fields; /* enum ir_field */
};

static struct ir_operand take_argument(struct lowerer *l, struct arguments *a)
{
	return value_of(l, kid(a->print, a->taken++));
}

static void add_field(struct lowerer *l, struct arguments *a, enum ir_field field,
		      struct ir_operand value)
{
	buffer_add_char(&a->fields, (char)field);
	vec_push(l->arena, &a->values, value);
}

/* A width or a precision, which is an argument if the format has `*`. */
static struct ir_operand take_size(struct lowerer *l, struct arguments *a, s32 given)
{
	if (given != STP_FORMAT_ARGUMENT)
		return ir_number(given);
	struct ir_operand size = take_argument(l, a);

	add_field(l, a, IR_FIELD_LONG, size);
	return size;
}

static void take_conversion(struct lowerer *l, struct arguments *a, const struct stp_piece *piece)
{
	struct ir_operand width = take_size(l, a, piece->width);
	struct ir_operand precision = take_size(l, a, piece->precision);
	const struct expr *argument = kid(a->print, a->taken);
	struct ir_operand value = take_argument(l, a);

	if (piece->conversion != 'm' && piece->conversion != 'M') {
		add_field(l, a,
			  argument->type != TYPE_STRING	   ? IR_FIELD_LONG
			  : argument->origin == STP_MARKED ? IR_FIELD_MARKED
							   : IR_FIELD_STRING,
			  value);
		return;
	}
	struct ir_operand bytes = take_room(l, STP_FORMAT_MOST_MEMORY);
	struct ir_operand length = DO(l, memory_length, width, precision);

	DO(l, read_memory, bytes, value, length, ir_number(piece->flag == '#'));
	check_errors(l, argument->span);
	add_field(l, a, IR_FIELD_BYTES, bytes);
	if (!a->print->print->to_string)
		vec_push(l->arena, &a->values, length);
}

/* A display has a number of its own, so that the loader can tell it from a printf that is alike. */
static uint32_t format_number(struct lowerer *l, const struct expr *e)
{
	const struct print *print = e->print;
	const char *origins = print_origins(l->u, e);
	bool is_report =
		print->columns && l->r.handler && l->r.handler->provider->phase != PHASE_HOT;
	const char *key = arena_printf(l->arena, "%u %d%s %s %s", print->displays, is_report,
				       print->columns ?: "", origins, print->format);
	uint32_t *number = table_get(&l->formats, key);

	if (number)
		return *number;
	number = arena_new(l->arena, uint32_t);
	*number = l->formats.entries.count;
	table_put(l->arena, &l->formats, key, number);
	manifest_add(&l->formats_listed, "format", print->format, origins, NULL);
	if (print->columns)
		manifest_add(&l->formats_listed, "row", arena_printf(l->arena, "%u", *number),
			     print->columns, is_report ? "report" : "stream", NULL);
	if (print->displays)
		manifest_add(&l->formats_listed, "display", arena_printf(l->arena, "%u", *number),
			     arena_printf(l->arena, "%u", print->displays - 1), NULL);
	return *number;
}

static struct ir_operand show_histogram(struct lowerer *l, const struct expr *e,
					struct ir_operand into)
{
	const struct expr *lvalue = kid(kid(e, 0), 0);
	struct ir_operand global = global_of_lvalue(l, lvalue), words = statistic_of(l, lvalue);
	struct ir_operand result = e->print->to_string
					   ? DO(l, format_histogram, global, words, into)
					   : DO(l, print_histogram, global, words);

	check_errors(l, kid(e, 0)->span);
	return result;
}

static struct ir_operand show_arguments(struct lowerer *l, struct arguments *a,
					struct ir_operand into)
{
	const struct expr *e = a->print;
	struct ir_operand format = ir_data(e->print->format);

	if (!e->print->to_string) {
		struct ir_operand number = ir_number(format_number(l, e));
		struct ir_operand fields = ir_data(arena_strdup(l->arena, buffer_text(&a->fields)));

		return DO_WITH(l, record, &a->values, number, fields);
	}
	if (e->origin != STP_MARKED)
		return DO_WITH(l, format, &a->values, into, format);
	return DO_WITH(l, marked_format, &a->values, into, format, ir_data(print_origins(l->u, e)));
}

struct ir_operand value_of_print(struct lowerer *l, const struct expr *e, struct ir_operand into)
{
	struct arguments arguments = { .print = e };
	struct stp_piece piece;

	if (e->print->event) {
		record_event(l, e);
		return ir_number(0);
	}
	if (e->print->to_string)
		into = room_or_new(l, into);
	if (!e->print->format)
		return show_histogram(l, e, into);
	for (const char *rest = e->print->format; (rest = stp_format_next(rest, &piece));)
		if (piece.conversion)
			take_conversion(l, &arguments, &piece);
	struct ir_operand result = show_arguments(l, &arguments, into);

	buffer_free(&arguments.fields);
	return result;
}
