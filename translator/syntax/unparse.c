/* A tree back to text, with only the parentheses that it needs. */
#include "translator/syntax/parser.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_INDENT = 32 /* keeps the text of a deep tree in proportion to it */
};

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

static void exprs(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to)
{
	for (uint32_t i = from; i < to; i++) {
		buffer_add_text(out, i > from ? ", " : "");
		unparse_expr(out, list->items[i]);
	}
}

static void keys(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to)
{
	buffer_add_char(out, '[');
	exprs(out, list, from, to);
	buffer_add_char(out, ']');
}

static void call(struct buffer *out, const char *prefix, const char *name, const struct expr *e)
{
	buffer_printf(out, "%s%s(", prefix, name);
	exprs(out, &e->kids, 0, e->kids.count);
	buffer_add_char(out, ')');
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
	exprs(out, &e->kids, 0, e->kids.count);
	buffer_add_char(out, ')');
}

/* @cast and @var. */
static void lookup(struct buffer *out, const char *name, const struct expr *e)
{
	buffer_printf(out, "%s(", name);
	exprs(out, &e->kids, 0, e->kids.count);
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
		keys(out, &e->kids, 1, e->kids.count);
		break;
	case EXPR_IN:
		keys(out, &e->kids, 1, e->kids.count);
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
		print_call(out, e);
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
		keys(out, &e->kids, 1, e->kids.count);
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

static void new_line(struct buffer *out, unsigned depth)
{
	buffer_add_char(out, '\n');
	for (unsigned i = 0; i < depth && i < MOST_INDENT; i++)
		buffer_add_text(out, "  ");
}

/* The statement that another controls. */
static void controlled(struct buffer *out, const struct stmt *s, unsigned depth)
{
	if (s->kind == STMT_BLOCK)
		buffer_add_char(out, ' ');
	else
		new_line(out, ++depth);
	unparse_stmt(out, s, depth);
}

static void block(struct buffer *out, struct stmt *const *body, uint32_t count, unsigned depth)
{
	buffer_add_char(out, '{');
	for (uint32_t i = 0; i < count; i++) {
		new_line(out, depth + 1);
		unparse_stmt(out, body[i], depth + 1);
	}
	if (count)
		new_line(out, depth);
	buffer_add_char(out, '}');
}

/* Whether an `else` after it would be taken for its own.  Only pass 2 puts one there. */
static bool ends_in_open_if(const struct stmt *s)
{
	while (s->kind == STMT_IF || s->kind == STMT_LOOP || s->kind == STMT_FOREACH) {
		if (s->kind == STMT_IF && s->body.count == 1)
			return true;
		s = s->body.items[s->body.count - 1];
	}
	return false;
}

static void if_stmt(struct buffer *out, const struct stmt *s, unsigned depth)
{
	bool has_else = s->body.count > 1;

	buffer_add_text(out, "if (");
	unparse_expr(out, s->exprs.items[0]);
	buffer_add_char(out, ')');
	if (has_else && ends_in_open_if(s->body.items[0])) {
		buffer_add_char(out, ' ');
		block(out, s->body.items, 1, depth);
	} else {
		controlled(out, s->body.items[0], depth);
	}
	if (!has_else)
		return;
	if (s->body.items[0]->kind == STMT_BLOCK)
		buffer_add_char(out, ' ');
	else
		new_line(out, depth);
	buffer_add_text(out, "else");
	if (s->body.items[1]->kind == STMT_IF) {
		buffer_add_char(out, ' ');
		if_stmt(out, s->body.items[1], depth);
	} else {
		controlled(out, s->body.items[1], depth);
	}
}

static bool is_empty(const struct stmt *s)
{
	return s->kind == STMT_BLOCK && !s->body.count;
}

static void loop_clause(struct buffer *out, const struct stmt *s, unsigned depth)
{
	if (s->kind == STMT_EXPR)
		unparse_expr(out, s->exprs.items[0]);
	else if (!is_empty(s))
		unparse_stmt(out, s, depth);
}

static void loop_stmt(struct buffer *out, const struct stmt *s, unsigned depth)
{
	if (is_empty(s->body.items[0]) && is_empty(s->body.items[1])) {
		buffer_add_text(out, "while (");
		unparse_expr(out, s->exprs.items[0]);
	} else {
		buffer_add_text(out, "for (");
		loop_clause(out, s->body.items[0], depth);
		buffer_add_text(out, "; ");
		unparse_expr(out, s->exprs.items[0]);
		buffer_add_text(out, "; ");
		loop_clause(out, s->body.items[1], depth);
	}
	buffer_add_char(out, ')');
	controlled(out, s->body.items[2], depth);
}

static void sort_mark(struct buffer *out, const struct foreach *loop, uint32_t key)
{
	if (loop->order != SORT_NONE && loop->sort_key == key)
		buffer_add_char(out, loop->order == SORT_ASCENDING ? '+' : '-');
}

static void foreach_stmt(struct buffer *out, const struct stmt *s, unsigned depth)
{
	const struct foreach *loop = s->loop;

	buffer_add_text(out, "foreach (");
	if (loop->has_value) {
		unparse_expr(out, foreach_value(s));
		buffer_add_text(out, " = ");
	}
	for (uint32_t i = 0; i < loop->key_count; i++) {
		buffer_add_text(out, i ? ", " : "[");
		unparse_expr(out, foreach_key(s, i));
		sort_mark(out, loop, i + 1);
	}
	buffer_add_text(out, "] in ");
	unparse_expr(out, s->exprs.items[0]);
	if (loop->slice_count)
		keys(out, &s->exprs, 1 + loop->key_count, 1 + loop->key_count + loop->slice_count);
	if (loop->sort_extractor != EXTRACT_NONE)
		buffer_printf(out, " %s", extractor_name(loop->sort_extractor));
	sort_mark(out, loop, 0);
	if (loop->has_limit) {
		buffer_add_text(out, " limit ");
		unparse_expr(out, foreach_limit(s));
	}
	buffer_add_char(out, ')');
	controlled(out, s->body.items[0], depth);
}

static void simple_stmt(struct buffer *out, const char *word, const struct stmt *s)
{
	buffer_add_text(out, word);
	buffer_add_text(out, *word && s->exprs.count ? " " : "");
	exprs(out, &s->exprs, 0, s->exprs.count);
	buffer_add_char(out, ';');
}

void unparse_stmt(struct buffer *out, const struct stmt *s, unsigned depth)
{
	switch (s->kind) {
	case STMT_BLOCK:
		block(out, s->body.items, s->body.count, depth);
		break;
	case STMT_EXPR:
		simple_stmt(out, "", s);
		break;
	case STMT_IF:
		if_stmt(out, s, depth);
		break;
	case STMT_LOOP:
		loop_stmt(out, s, depth);
		break;
	case STMT_FOREACH:
		foreach_stmt(out, s, depth);
		break;
	case STMT_TRY:
		buffer_add_text(out, "try");
		controlled(out, s->body.items[0], depth);
		buffer_add_text(out, " catch");
		if (s->exprs.count)
			buffer_printf(out, " (%s)", s->exprs.items[0]->text);
		controlled(out, s->body.items[1], depth);
		break;
	case STMT_DELETE:
		simple_stmt(out, "delete", s);
		break;
	case STMT_RETURN:
		simple_stmt(out, "return", s);
		break;
	case STMT_NEXT:
		simple_stmt(out, "next", s);
		break;
	case STMT_BREAK:
		simple_stmt(out, "break", s);
		break;
	case STMT_CONTINUE:
		simple_stmt(out, "continue", s);
		break;
	}
}

void unparse_point(struct buffer *out, const struct probe_point *point)
{
	vec_each(component, &point->components) {
		buffer_printf(out, "%s%s", component_index ? "." : "", component.name);
		if (component.argument)
			operand(out, component.argument, LEVEL_NONE);
	}
	if (point->optional)
		buffer_add_char(out, point->sufficient ? '!' : '?');
	if (point->condition) {
		buffer_add_text(out, " if ");
		operand(out, point->condition, LEVEL_NONE);
	}
}

static void points(struct buffer *out, const point_list *list)
{
	vec_each(point, list) {
		buffer_add_text(out, point_index ? ", " : "");
		unparse_point(out, point);
	}
}

static void probe_item(struct buffer *out, const struct probe *probe)
{
	buffer_add_text(out, "probe ");
	if (probe->names.count) {
		points(out, &probe->names);
		buffer_add_text(out, probe->body ? " = " : " += ");
	}
	points(out, &probe->points);
	if (probe->body)
		controlled(out, probe->body, 0);
	if (probe->body && probe->epilogue)
		buffer_add_char(out, ',');
	if (probe->epilogue)
		controlled(out, probe->epilogue, 0);
	buffer_add_char(out, '\n');
}

static void typed_name(struct buffer *out, const char *name, enum type type)
{
	buffer_add_text(out, name);
	if (type == TYPE_LONG || type == TYPE_STRING)
		buffer_printf(out, ":%s", type_name(type));
}

static void runtime_body(struct buffer *out, const struct runtime_function *runtime)
{
	AUTO_BUFFER struct buffer marks = { 0 };

	for (unsigned i = 0; mark_names[i]; i++)
		if (runtime->marks & 1U << i)
			buffer_printf(&marks, " %s", mark_names[i]);
	vec_each(part, &runtime->parts)
		buffer_printf(&marks, " uses:%s", part);
	buffer_add_text(out, "@runtime(");
	unparse_string(out, runtime->symbol);
	buffer_add_text(out, ", ");
	unparse_string(out, marks.length ? marks.data + 1 : "");
	buffer_add_char(out, ')');
}

static void function_item(struct buffer *out, const struct function_decl *function)
{
	buffer_add_text(out, function->is_private ? "private function " : "function ");
	typed_name(out, function->name, function->type);
	buffer_add_char(out, '(');
	vec_each(parameter, &function->parameters) {
		buffer_add_text(out, parameter_index ? ", " : "");
		typed_name(out, parameter.name, parameter.type);
	}
	buffer_add_char(out, ')');
	if (function->has_priority)
		buffer_printf(out, ":%" PRId64, function->priority);
	buffer_add_char(out, ' ');
	if (function->body)
		unparse_stmt(out, function->body, 0);
	else if (function->embedded)
		unparse_expr(out, function->embedded);
	else
		runtime_body(out, function->runtime);
	buffer_add_char(out, '\n');
}

static void global_item(struct buffer *out, const struct global_decl *global)
{
	buffer_printf(out, "%sglobal %s%s", global->is_private ? "private " : "", global->name,
		      global->wraps ? "%" : "");
	if (global->size)
		buffer_printf(out, "[%" PRId64 "]", global->size);
	if (global->initial) {
		buffer_add_text(out, " = ");
		unparse_expr(out, global->initial);
	}
	buffer_add_char(out, '\n');
}

void unparse_script(struct buffer *out, const struct script *script)
{
	vec_each(embedded, &script->embedded) {
		unparse_expr(out, embedded);
		buffer_add_char(out, '\n');
	}
	vec_each(global, &script->globals)
		global_item(out, global);
	vec_each(function, &script->functions)
		function_item(out, function);
	vec_each(alias, &script->aliases)
		probe_item(out, alias);
	vec_each(probe, &script->probes)
		probe_item(out, probe);
}
