/* An expression back to text, with only the parentheses that it needs. */
#include "translator/syntax/event.h"
#include "translator/syntax/unparse.h"

#include <inttypes.h>

/* Loosest first, as in grammar.y. */
enum level {
	LEVEL_ASSIGN,
	LEVEL_TERNARY,
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_IN,
	LEVEL_COMPARE,
	LEVEL_SHIFT,
	LEVEL_CONCAT,
	LEVEL_ADD,
	LEVEL_MULTIPLY,
	LEVEL_UNARY,
	LEVEL_POSTFIX,
	LEVEL_VALUE,
	LEVEL_NONE, /* asks for parentheses round anything */
};

static enum level binary_level(enum op op)
{
	static const enum level levels[OP_COMPLEMENT + 1] = {
		[OP_ADD] = LEVEL_ADD,
		[OP_SUBTRACT] = LEVEL_ADD,
		[OP_MULTIPLY] = LEVEL_MULTIPLY,
		[OP_DIVIDE] = LEVEL_MULTIPLY,
		[OP_REMAINDER] = LEVEL_MULTIPLY,
		[OP_SHIFT_LEFT] = LEVEL_SHIFT,
		[OP_SHIFT_RIGHT] = LEVEL_SHIFT,
		[OP_SHIFT_RIGHT_UNSIGNED] = LEVEL_SHIFT,
		[OP_BIT_AND] = LEVEL_BIT_AND,
		[OP_BIT_OR] = LEVEL_BIT_OR,
		[OP_BIT_XOR] = LEVEL_BIT_XOR,
		[OP_CONCAT] = LEVEL_CONCAT,
		[OP_EQUAL... OP_NOT_MATCH] = LEVEL_COMPARE,
		[OP_AND] = LEVEL_AND,
		[OP_OR] = LEVEL_OR,
	};

	return levels[op];
}

static enum level level_of(const struct expr *e)
{
	switch (e->kind) {
	case EXPR_ASSIGN:
		return LEVEL_ASSIGN;
	case EXPR_TERNARY:
		return LEVEL_TERNARY;
	case EXPR_BINARY:
		return binary_level(e->op);
	case EXPR_IN:
		return LEVEL_IN;
	case EXPR_UNARY:
	case EXPR_PREFIX:
	case EXPR_ADDRESS:
		return LEVEL_UNARY;
	case EXPR_POSTFIX:
		return LEVEL_POSTFIX;
	case EXPR_NUMBER:
		return e->number < 0 ? LEVEL_UNARY : LEVEL_VALUE;
	default:
		return LEVEL_VALUE;
	}
}

void unparse_string(struct buffer *out, const char *text)
{
	buffer_add_char(out, '"');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c == '"' || *c == '\\')
			buffer_printf(out, "\\%c", *c);
		else if (*c >= '\a' && *c <= '\r')
			buffer_printf(out, "\\%c", "abtnvfr"[*c - '\a']);
		else if (*c < ' ' || *c == 0x7f)
			buffer_printf(out, "\\%03o", *c);
		else
			buffer_add_char(out, (char)*c);
	}
	buffer_add_char(out, '"');
}

static void operand(struct buffer *out, const struct expr *e, enum level least)
{
	bool wraps = level_of(e) < least;

	buffer_add_text(out, wraps ? "(" : "");
	unparse_expr(out, e);
	buffer_add_text(out, wraps ? ")" : "");
}

void unparse_list(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to)
{
	for (uint32_t i = from; i < to; i++) {
		buffer_add_text(out, i > from ? ", " : "");
		unparse_expr(out, list->items[i]);
	}
}

void unparse_keys(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to)
{
	buffer_add_char(out, '[');
	unparse_list(out, list, from, to);
	buffer_add_char(out, ']');
}

static void call(struct buffer *out, const char *prefix, const char *name, const struct expr *e)
{
	buffer_printf(out, "%s%s(", prefix, name);
	unparse_list(out, &e->kids, 0, e->kids.count);
	buffer_add_char(out, ')');
}

static void event_call(struct buffer *out, const struct expr *e)
{
	struct arena arena = { 0 };

	if (expr_is_open_event(e)) {
		buffer_add_text(out, "@event($$vars)");
		return;
	}
	if (kid(e, 0)->kind != EXPR_STRING) {
		call(out, "", "@event", e);
		return;
	}
	struct event_parts event = event_of(&arena, e, kid(e, 0)->text);
	bool is_row = same_text(event.name, ROW_EVENT);

	buffer_add_text(out, is_row ? "@row(" : "@event(");
	if (!is_row)
		unparse_string(out, event.name);
	vec_each(field, &event.fields) {
		buffer_printf(out, "%s\"%s%s%s\", ", is_row && !field_index ? "" : ", ", field.name,
			      field.type ? ":" : "", field.type ? field.type->name : "");
		unparse_expr(out, field.value);
	}
	buffer_add_char(out, ')');
	arena_free(&arena);
}

static void print_call(struct buffer *out, const struct expr *e)
{
	const struct print *print = e->print;
	const char *literal = print->format ? print->format : print->delimiter;

	buffer_printf(out, "%sprint%s%s%s(", print->to_string ? "s" : "", print->format ? "f" : "",
		      print->delimiter ? "d" : "", print->newline ? "ln" : "");
	if (literal) {
		unparse_string(out, literal);
		buffer_add_text(out, e->kids.count ? ", " : "");
	}
	unparse_list(out, &e->kids, 0, e->kids.count);
	buffer_add_char(out, ')');
}

/* @cast and @var. */
static void lookup(struct buffer *out, const char *name, const struct expr *e)
{
	buffer_printf(out, "%s(", name);
	unparse_list(out, &e->kids, 0, e->kids.count);
	buffer_add_text(out, e->kids.count ? ", " : "");
	unparse_string(out, e->text);
	if (e->module) {
		buffer_add_text(out, ", ");
		unparse_string(out, e->module);
	}
	buffer_add_char(out, ')');
}

/* After a name, `[` would index an array and `$` would be part of the name. */
static void suffixed(struct buffer *out, const struct expr *e)
{
	bool is_bare = e->kind == EXPR_VARIABLE || e->kind == EXPR_PRETTY || expr_is_histogram(e);

	operand(out, e, is_bare ? LEVEL_NONE : LEVEL_VALUE);
}

void unparse_expr(struct buffer *out, const struct expr *e)
{
	switch (e->kind) {
	case EXPR_NUMBER:
		buffer_printf(out, "%" PRId64, e->number);
		break;
	case EXPR_STRING:
		unparse_string(out, e->text);
		break;
	case EXPR_VARIABLE:
		buffer_add_text(out, e->text);
		break;
	case EXPR_INDEX:
		unparse_expr(out, kid(e, 0));
		unparse_keys(out, &e->kids, 1, e->kids.count);
		break;
	case EXPR_IN:
		unparse_keys(out, &e->kids, 1, e->kids.count);
		buffer_add_text(out, " in ");
		unparse_expr(out, kid(e, 0));
		break;
	case EXPR_WILDCARD:
		buffer_add_char(out, '*');
		break;
	case EXPR_UNARY:
		buffer_add_text(out, op_name(e->op));
		operand(out, kid(e, 0), LEVEL_POSTFIX);
		break;
	case EXPR_BINARY:
		operand(out, kid(e, 0), level_of(e));
		buffer_printf(out, " %s ", op_name(e->op));
		operand(out, kid(e, 1), level_of(e) + 1);
		break;
	case EXPR_TERNARY:
		operand(out, kid(e, 0), LEVEL_OR);
		buffer_add_text(out, " ? ");
		operand(out, kid(e, 1), LEVEL_TERNARY);
		buffer_add_text(out, " : ");
		operand(out, kid(e, 2), LEVEL_TERNARY);
		break;
	case EXPR_ASSIGN:
		operand(out, kid(e, 0), LEVEL_UNARY);
		buffer_printf(out, " %s%s ", op_name(e->op), e->op == OP_SAMPLE ? "" : "=");
		unparse_expr(out, kid(e, 1));
		break;
	case EXPR_PREFIX:
		buffer_add_text(out, e->op == OP_ADD ? "++" : "--");
		operand(out, kid(e, 0), LEVEL_VALUE);
		break;
	case EXPR_POSTFIX:
		operand(out, kid(e, 0), LEVEL_VALUE);
		buffer_add_text(out, e->op == OP_ADD ? "++" : "--");
		break;
	case EXPR_CALL:
		call(out, "", e->text, e);
		break;
	case EXPR_PRINT:
		(e->print->event ? event_call : print_call)(out, e);
		break;
	case EXPR_EXTRACT:
		call(out, "", extractor_name(e->extractor), e);
		break;
	case EXPR_HIST_LOG:
		call(out, "@", "hist_log", e);
		break;
	case EXPR_HIST_LINEAR:
		call(out, "@", "hist_linear", e);
		break;
	case EXPR_EMBEDDED:
		buffer_printf(out, "%%{%s%%}", e->text);
		break;
	case EXPR_PROBEWRITE:
		buffer_printf(out, "@probewrite(%s)", e->text);
		break;
	case EXPR_CONTEXT:
		buffer_printf(out, "$%s", e->text);
		break;
	case EXPR_AT_VAR:
		lookup(out, "@var", e);
		break;
	case EXPR_CAST:
		lookup(out, "@cast", e);
		break;
	case EXPR_MEMBER:
		operand(out, kid(e, 0), LEVEL_VALUE);
		buffer_printf(out, "->%s", e->text);
		break;
	case EXPR_ELEMENT:
		suffixed(out, kid(e, 0));
		unparse_keys(out, &e->kids, 1, e->kids.count);
		break;
	case EXPR_ADDRESS:
		buffer_add_char(out, '&');
		operand(out, kid(e, 0), LEVEL_VALUE);
		break;
	case EXPR_PRETTY:
		suffixed(out, kid(e, 0));
		buffer_add_text(out, e->number == 1 ? "$" : "$$");
		break;
	case EXPR_DEFINED:
		call(out, "@", "defined", e);
		break;
	case EXPR_ENTRY:
		call(out, "@", "entry", e);
		break;
	case EXPR_MACHINE:
		call(out, "@", e->text, e);
		break;
	case EXPR_RUNTIME:
		call(out, "", e->runtime->symbol, e);
		break;
	case EXPR_INVALID:
		buffer_add_text(out, "@invalid(");
		unparse_string(out, e->text);
		buffer_add_char(out, ')');
		break;
	case EXPR_CONSTANT:
		buffer_printf(out, "@constant(%" PRId64 ")", e->number);
		break;
	}
}
