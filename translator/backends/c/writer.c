/* Indented lines of C, and the spelling of values in it. */
#include "translator/backends/c/printer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
	DEEPEST_INDENT = 16
};

PRINTF_LIKE(3, 0)
static void write_line(struct printer *p, const char *end, const char *format, va_list args)
{
	for (unsigned i = 0; i < p->depth && i < DEEPEST_INDENT; i++)
		buffer_add_char(p->out, '\t');
	buffer_vprintf(p->out, format, args);
	buffer_add_text(p->out, end);
}

void emit(struct printer *p, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(p, "\n", format, args);
	va_end(args);
}

void emit_open(struct printer *p, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(p, " {\n", format, args);
	va_end(args);
	p->depth++;
}

void emit_close(struct printer *p, const char *after)
{
	p->depth--;
	emit(p, "}%s", after);
}

void emit_else(struct printer *p)
{
	emit_close(p, " else {");
	p->depth++;
}

char *textf(struct printer *p, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = arena_vprintf(p->arena, format, args);
	va_end(args);
	return text;
}

const char *c_string(struct printer *p, const char *text)
{
	AUTO_BUFFER struct buffer quoted = { 0 };

	if (!text)
		return "STP_NULL";
	buffer_add_char(&quoted, '"');
	for (; *text; text++) {
		unsigned char c = *text;

		if (c == '\n')
			buffer_add_text(&quoted, "\\n");
		else if (c == '"' || c == '\\' || c == '?') /* which could start a trigraph */
			buffer_printf(&quoted, "\\%c", c);
		else if (c < ' ' || c > '~')
			buffer_printf(&quoted, "\\%03o", c);
		else
			buffer_add_char(&quoted, (char)c);
	}
	buffer_add_char(&quoted, '"');
	return arena_strdup(p->arena, quoted.data);
}

/* It is aligned and padded, for stp_string.h to read a word at a time. */
static const char *c_value_string(struct printer *p, const char *text)
{
	const char *quoted = c_string(p, text);
	char *name = table_get(&p->declared, quoted);

	if (!name) {
		name = textf(p, "text%u", p->declared.entries.count);
		table_put(p->arena, &p->declared, quoted, name);
		buffer_printf(&p->declarations, "STP_TEXT(%s, %s);\n", name, quoted);
	}
	return name;
}

const char *c_number(struct printer *p, int64_t number)
{
	if (number == INT64_MIN)
		return "(-9223372036854775807LL - 1)";
	return textf(p, number < 0 ? "(%" PRId64 "LL)" : "%" PRId64 "LL", number);
}

const char *c_comment(struct printer *p, const char *text)
{
	char *plain = arena_strndup(p->arena, text, strnlen(text, 80));

	for (char *c = plain; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr(" .()\"-$", *c))
			*c = '_';
	return textf(p, "/* %s */", plain);
}

const char *c_type(enum ir_type type)
{
	switch (type) {
	case IR_LONG:
		return "s64 ";
	case IR_STRING:
	case IR_DATA:
		return "const char *";
	case IR_ROOM:
		return "char *";
	case IR_WORDS:
		return "s64 *";
	case IR_ROW:
		return "void *";
	case IR_WALK:
		return "struct stp_walk ";
	case IR_LOCK:
		return "u32 *";
	case IR_VOID:
	case IR_GLOBAL:
		break;
	}
	return "void ";
}

const char *c_register(struct printer *p, const struct ir_register *reg)
{
	int length = 0;

	if (!reg->name)
		return textf(p, "t%u", reg->number);
	while (length < 32 &&
	       (isalnum((unsigned char)reg->name[length]) || reg->name[length] == '_'))
		length++;
	return textf(p, "v%u_%.*s", reg->number, length, reg->name);
}

static const char *c_member(enum ir_type type)
{
	return type == IR_STRING || type == IR_ROOM ? "text" : "number";
}

const char *c_operand(struct printer *p, const struct ir_operand *operand)
{
	switch (operand->kind) {
	case IR_NUMBER:
		return c_number(p, operand->number);
	case IR_TEXT:
		return (operand->type == IR_DATA ? c_string : c_value_string)(p, operand->text);
	case IR_REGISTER:
		return c_register(p, operand->reg);
	case IR_FRAME:
		return textf(p, "F + %" PRId64, operand->number);
	case IR_CONSTANT:
		return textf(p, "c->site->constants[%" PRId64 "].%s", operand->number,
			     c_member(operand->type));
	case IR_NAMED:
		return global_name(p, operand->global);
	case IR_PATTERN:
		return textf(p, "pattern%" PRId64, operand->number);
	case IR_NOTHING:
		break;
	}
	return "0";
}

const char *c_value(struct printer *p, const struct ir_operand *operand)
{
	return textf(p, "{ .%s = %s }", c_member(operand->type), c_operand(p, operand));
}

text_list c_operands(struct printer *p, const ir_operand_list *operands, uint32_t first)
{
	text_list texts = { 0 };

	for (uint32_t i = first; i < operands->count; i++)
		vec_push(p->arena, &texts, c_operand(p, &operands->items[i]));
	return texts;
}

const char *c_list(struct printer *p, const char *first, const text_list *rest)
{
	const char *joined = text_list_join(p->arena, rest, ", ");

	return first && rest->count ? textf(p, "%s, %s", first, joined) : first ? first : joined;
}
