/* Indented lines of C, and the spelling of values in it. */
#include "translator/emit/emit.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
	DEEPEST_INDENT = 16
};

PRINTF_LIKE(3, 0)
static void write_line(struct emitter *em, const char *end, const char *format, va_list args)
{
	for (unsigned i = 0; i < em->depth && i < DEEPEST_INDENT; i++)
		buffer_add_char(em->out, '\t');
	buffer_vprintf(em->out, format, args);
	buffer_add_text(em->out, end);
}

void emit(struct emitter *em, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(em, "\n", format, args);
	va_end(args);
}

void emit_open(struct emitter *em, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(em, " {\n", format, args);
	va_end(args);
	em->depth++;
}

void emit_close(struct emitter *em, const char *after)
{
	em->depth--;
	emit(em, "}%s", after);
}

void emit_else(struct emitter *em)
{
	emit_close(em, " else {");
	em->depth++;
}

char *textf(struct emitter *em, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = arena_vprintf(em->arena, format, args);
	va_end(args);
	return text;
}

static const char *quote(struct emitter *em, const char *text, size_t length)
{
	AUTO_BUFFER struct buffer quoted = { 0 };

	buffer_add_char(&quoted, '"');
	for (size_t i = 0; i < length; i++) {
		unsigned char c = text[i];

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
	return arena_strdup(em->arena, quoted.data);
}

const char *c_string(struct emitter *em, const char *text)
{
	return text ? quote(em, text, strlen(text)) : "STP_NULL";
}

const char *c_initial_string(struct emitter *em, const char *text)
{
	return quote(em, text, strnlen(text, em->u->limits.string_size - 1));
}

/* It is aligned and padded, for stp_string.h to read a word at a time. */
const char *c_value_string(struct emitter *em, const char *text)
{
	const char *quoted = c_initial_string(em, text);
	char *name = table_get(&em->declared, quoted);

	if (!name) {
		name = textf(em, "text%u", em->declared.entries.count);
		table_put(em->arena, &em->declared, quoted, name);
		buffer_printf(&em->declarations, "STP_TEXT(%s, %s);\n", name, quoted);
	}
	return name;
}

const char *c_number(struct emitter *em, int64_t number)
{
	if (number == INT64_MIN)
		return "(-9223372036854775807LL - 1)";
	return textf(em, number < 0 ? "(%" PRId64 "LL)" : "%" PRId64 "LL", number);
}

const char *c_comment(struct emitter *em, const char *text)
{
	char *plain = arena_strndup(em->arena, text, strnlen(text, 80));

	for (char *c = plain; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr(" .()\"-$", *c))
			*c = '_';
	return textf(em, "/* %s */", plain);
}

const char *c_type(enum type type)
{
	if (type == TYPE_VOID)
		return "void ";
	return type == TYPE_STRING ? "const char *" : "s64 ";
}

const char *c_member(enum type type)
{
	return type == TYPE_STRING ? "text" : "number";
}

const char *c_list(struct emitter *em, const char *first, const text_list *rest)
{
	const char *joined = text_list_join(em->arena, rest, ", ");

	return first && rest->count ? textf(em, "%s, %s", first, joined) : first ? first : joined;
}
