#include "translator/syntax/tree.h"

struct expr *expr_new(struct arena *arena, enum expr_kind kind, struct span span, ...)
{
	struct expr *e = arena_new(arena, struct expr);
	va_list kids;

	e->kind = kind;
	e->span = span;
	va_start(kids, span);
	for (struct expr *child; (child = va_arg(kids, struct expr *));)
		vec_push(arena, &e->kids, child);
	va_end(kids);
	return e;
}

struct expr *expr_number(struct arena *arena, struct span span, int64_t number)
{
	struct expr *e = expr_new(arena, EXPR_NUMBER, span, NULL);

	e->number = number;
	e->type = TYPE_LONG;
	return e;
}

struct expr *expr_string(struct arena *arena, struct span span, const char *text)
{
	struct expr *e = expr_new(arena, EXPR_STRING, span, NULL);

	e->text = text;
	e->type = TYPE_STRING;
	return e;
}

struct expr *expr_binary(struct arena *arena, enum op op, struct expr *left, struct expr *right)
{
	struct span span = span_join(left->span, right->span);
	struct expr *e = expr_new(arena, EXPR_BINARY, span, left, right, NULL);

	e->op = op;
	return e;
}

struct expr *expr_assign(struct arena *arena, struct expr *place, struct expr *value)
{
	return expr_new(arena, EXPR_ASSIGN, span_join(place->span, value->span), place, value,
			NULL);
}

struct stmt *stmt_new(struct arena *arena, enum stmt_kind kind, struct span span)
{
	struct stmt *s = arena_new(arena, struct stmt);

	s->kind = kind;
	s->span = span;
	return s;
}

struct stmt *stmt_of_expr(struct arena *arena, struct expr *e)
{
	struct stmt *s = stmt_new(arena, STMT_EXPR, e->span);

	vec_push(arena, &s->exprs, e);
	return s;
}

static expr_list clone_exprs(struct arena *arena, const expr_list *list)
{
	expr_list copy = { 0 };

	vec_each(e, list)
		vec_push(arena, &copy, expr_clone(arena, e));
	return copy;
}

struct expr *expr_clone(struct arena *arena, const struct expr *e)
{
	struct expr *copy = arena_copy(arena, e, sizeof(*e));

	copy->kids = clone_exprs(arena, &e->kids);
	return copy;
}

struct stmt *stmt_clone(struct arena *arena, const struct stmt *s)
{
	struct stmt *copy = stmt_new(arena, s->kind, s->span);

	copy->loop = s->loop;
	copy->exprs = clone_exprs(arena, &s->exprs);
	vec_each(inner, &s->body)
		vec_push(arena, &copy->body, stmt_clone(arena, inner));
	return copy;
}

void expr_walk(struct expr *e, expr_visitor *visit, void *data)
{
	if (!visit(e, data))
		return;
	vec_each(child, &e->kids)
		expr_walk(child, visit, data);
}

void stmt_walk(struct stmt *s, expr_visitor *visit, void *data)
{
	vec_each(e, &s->exprs)
		expr_walk(e, visit, data);
	vec_each(inner, &s->body)
		stmt_walk(inner, visit, data);
}

bool expr_is_histogram(const struct expr *e)
{
	return e->kind == EXPR_HIST_LOG || e->kind == EXPR_HIST_LINEAR;
}

struct expr *foreach_key(const struct stmt *s, uint32_t index)
{
	return s->exprs.items[1 + index];
}

struct expr *foreach_slice(const struct stmt *s, uint32_t index)
{
	return s->exprs.items[1 + s->loop->key_count + index];
}

struct expr *foreach_value(const struct stmt *s)
{
	return s->loop->has_value ? foreach_slice(s, s->loop->slice_count) : NULL;
}

struct expr *foreach_limit(const struct stmt *s)
{
	return s->loop->has_limit ? s->exprs.items[s->exprs.count - 1] : NULL;
}

const char *type_name(enum type type)
{
	static const char *const names[] = {
		[TYPE_UNKNOWN] = "unknown",	[TYPE_LONG] = "long", [TYPE_STRING] = "string",
		[TYPE_STATISTIC] = "statistic", [TYPE_VOID] = "void",
	};

	return names[type];
}

const char *op_name(enum op op)
{
	static const char *const names[] = {
		[OP_NONE] = "",
		[OP_ADD] = "+",
		[OP_SUBTRACT] = "-",
		[OP_MULTIPLY] = "*",
		[OP_DIVIDE] = "/",
		[OP_REMAINDER] = "%",
		[OP_SHIFT_LEFT] = "<<",
		[OP_SHIFT_RIGHT] = ">>",
		[OP_SHIFT_RIGHT_UNSIGNED] = ">>>",
		[OP_BIT_AND] = "&",
		[OP_BIT_OR] = "|",
		[OP_BIT_XOR] = "^",
		[OP_CONCAT] = ".",
		[OP_SAMPLE] = "<<<",
		[OP_EQUAL] = "==",
		[OP_NOT_EQUAL] = "!=",
		[OP_LESS] = "<",
		[OP_LESS_EQUAL] = "<=",
		[OP_GREATER] = ">",
		[OP_GREATER_EQUAL] = ">=",
		[OP_MATCH] = "=~",
		[OP_NOT_MATCH] = "!~",
		[OP_AND] = "&&",
		[OP_OR] = "||",
		[OP_NEGATE] = "-",
		[OP_PLUS] = "+",
		[OP_NOT] = "!",
		[OP_COMPLEMENT] = "~",
	};

	return names[op];
}

const char *extractor_name(enum extractor extractor)
{
	static const char *const names[] = {
		[EXTRACT_NONE] = "",
		[EXTRACT_COUNT] = "@count",
		[EXTRACT_SUM] = "@sum",
		[EXTRACT_MIN] = "@min",
		[EXTRACT_MAX] = "@max",
		[EXTRACT_AVG] = "@avg",
		[EXTRACT_VARIANCE] = "@variance",
		[EXTRACT_QUANTILE] = "@quantile",
	};

	return names[extractor];
}
