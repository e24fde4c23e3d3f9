/* Builds expressions and statements, and checks the shapes that the grammar leaves open. */
#include "runtime/include/stp_format.h"
#include "translator/syntax/parser.h"

#include <ctype.h>
#include <string.h>

/* A letter for each argument: any expression, a literal number or string, or a variable's name.
 * Capitals are optional. */
static const struct operator_shape {
	const char *name;
	enum expr_kind kind;
	enum extractor extractor;
	const char *arguments, *usage;
} operators[] = {
	{ "@count", EXPR_EXTRACT, EXTRACT_COUNT, "e", "STATISTIC" },
	{ "@sum", EXPR_EXTRACT, EXTRACT_SUM, "e", "STATISTIC" },
	{ "@min", EXPR_EXTRACT, EXTRACT_MIN, "e", "STATISTIC" },
	{ "@max", EXPR_EXTRACT, EXTRACT_MAX, "e", "STATISTIC" },
	{ "@avg", EXPR_EXTRACT, EXTRACT_AVG, "e", "STATISTIC" },
	{ "@variance", EXPR_EXTRACT, EXTRACT_VARIANCE, "eN", "STATISTIC[, SHIFT]" },
	{ "@quantile", EXPR_EXTRACT, EXTRACT_QUANTILE, "enN",
	  "STATISTIC, NUMERATOR[, DENOMINATOR]" },
	{ "@hist_log", EXPR_HIST_LOG, EXTRACT_NONE, "e", "STATISTIC" },
	{ "@hist_linear", EXPR_HIST_LINEAR, EXTRACT_NONE, "ennn", "STATISTIC, LOW, HIGH, STEP" },
	{ "@cast", EXPR_CAST, EXTRACT_NONE, "esS", "POINTER, \"TYPE\"[, \"MODULE\"]" },
	{ "@var", EXPR_AT_VAR, EXTRACT_NONE, "sS", "\"NAME\"[, \"MODULE\"]" },
	{ "@defined", EXPR_DEFINED, EXTRACT_NONE, "e", "EXPRESSION" },
	{ "@entry", EXPR_ENTRY, EXTRACT_NONE, "e", "EXPRESSION" },
	{ "@const", EXPR_EMBEDDED, EXTRACT_NONE, "s", "\"NAME\"" },
	{ "@probewrite", EXPR_PROBEWRITE, EXTRACT_NONE, "v", "VARIABLE" },
	{ "@kderef", EXPR_MACHINE, EXTRACT_NONE, "ne", "SIZE, ADDRESS" },
	{ "@uderef", EXPR_MACHINE, EXTRACT_NONE, "ne", "SIZE, ADDRESS" },
	{ "@kregister", EXPR_MACHINE, EXTRACT_NONE, "n", "NUMBER" },
	{ "@uregister", EXPR_MACHINE, EXTRACT_NONE, "n", "NUMBER" },
	{ "@perf", EXPR_MACHINE, EXTRACT_NONE, "s", "\"COUNTER\"" },
	{ "@enum", EXPR_MACHINE, EXTRACT_NONE, "sS", "\"NAME\"[, \"MODULE\"]" },
	{ "@enumname", EXPR_MACHINE, EXTRACT_NONE, "eSS", "VALUE[, \"TYPE\"[, \"MODULE\"]]" },
	{ "@event", EXPR_PRINT, EXTRACT_NONE, "e", "\"NAME\"[, \"FIELD\", VALUE]..." },
	{ "@row", EXPR_PRINT, EXTRACT_NONE, "e", "\"COLUMN\", VALUE[, \"COLUMN\", VALUE]..." },
	{ "@table", EXPR_PRINT, EXTRACT_NONE, "eE", "ARRAY[, ROWS]" },
	{ "@runtime", EXPR_RUNTIME, EXTRACT_NONE, "s", "\"OPERATION\"" },
};

static const struct operator_shape *find_operator(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (same_text(operators[i].name, name))
			return &operators[i];
	return NULL;
}

enum operator_kind operator_kind(const char *name)
{
	const struct operator_shape *shape = find_operator(name);

	if (!shape)
		return same_text(name, "@relaxed") ? OPERATOR_RELAXED : OPERATOR_UNKNOWN;
	if (shape->kind == EXPR_HIST_LOG || shape->kind == EXPR_HIST_LINEAR)
		return OPERATOR_HISTOGRAM;
	return shape->kind == EXPR_RUNTIME ? OPERATOR_RUNTIME : OPERATOR_VALUE;
}

void list_operators(struct arena *arena, text_list *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (operators[i].kind != EXPR_RUNTIME)
			vec_push(arena, names, operators[i].name);
}

/* NULL if the argument is what the letter asks for. */
static const char *unmet_need(char letter, const struct expr *argument)
{
	switch (tolower(letter)) {
	case 'n':
		return argument->kind == EXPR_NUMBER ? NULL : "a literal number";
	case 's':
		return argument->kind == EXPR_STRING ? NULL : "a literal string";
	case 'v':
		return argument->kind == EXPR_VARIABLE || argument->kind == EXPR_CONTEXT
			       ? NULL
			       : "the name of a variable";
	default:
		return NULL;
	}
}

static bool fits(struct parser *p, const struct operator_shape *shape, struct span span,
		 expr_list arguments)
{
	size_t least = strspn(shape->arguments, "ensv");

	if (arguments.count < least || arguments.count > strlen(shape->arguments)) {
		parser_error(p, span, "%s is given too %s arguments; write %s(%s)", shape->name,
			     arguments.count < least ? "few" : "many", shape->name, shape->usage);
		return false;
	}
	vec_each(argument, &arguments) {
		const char *need = unmet_need(shape->arguments[argument_index], argument);

		if (need) {
			parser_error(p, argument->span, "argument %u of %s(%s) must be %s",
				     argument_index + 1, shape->name, shape->usage, need);
			return false;
		}
	}
	return true;
}

static const char *optional_text(expr_list arguments, uint32_t index)
{
	return index < arguments.count ? arguments.items[index]->text : NULL;
}

struct expr *node_operator(struct parser *p, struct span span, const char *name,
			   expr_list arguments)
{
	const struct operator_shape *shape = find_operator(name);

	if (same_text(name, "@event") && arguments.count)
		return node_event(p, span, arguments);
	if (same_text(name, "@row") && arguments.count)
		return node_row(p, span, arguments);
	if (!fits(p, shape, span, arguments))
		return node_named(p, EXPR_VARIABLE, span, name);
	if (shape->kind == EXPR_PRINT)
		return node_table(p, span, arguments);
	struct expr *e = expr_new(p->arena, shape->kind, span, NULL);
	const struct expr *first = arguments.items[0];

	e->extractor = shape->extractor;
	if (shape->kind == EXPR_CAST) {
		e->text = optional_text(arguments, 1);
		e->module = optional_text(arguments, 2);
		vec_push(p->arena, &e->kids, arguments.items[0]);
	} else if (shape->kind == EXPR_AT_VAR) {
		e->text = first->text;
		e->module = optional_text(arguments, 1);
	} else if (shape->kind == EXPR_EMBEDDED) {
		if (strstr(first->text, "%}") || strchr(first->text, '\r'))
			parser_error(p, first->span, "@const needs the name of a C constant");
		e->text = arena_printf(p->arena, " %s /* pure */ ", first->text);
	} else if (shape->kind == EXPR_PROBEWRITE) {
		e->text = arena_printf(p->arena, "%s%s", first->kind == EXPR_CONTEXT ? "$" : "",
				       first->text);
	} else {
		e->text = shape->kind == EXPR_MACHINE ? shape->name + 1 : NULL;
		e->kids = arguments;
	}
	return e;
}

/* A function that gives nothing is declared with no type. */
static bool matches_row(const struct function_decl *f, const struct runtime_operation *operation)
{
	vec_each(parameter, &f->parameters)
		if (parameter.type != runtime_parameter(operation, parameter_index))
			return false;
	return runtime_parameter(operation, f->parameters.count) == TYPE_VOID &&
	       (f->type == TYPE_UNKNOWN ? TYPE_VOID : f->type) == operation->result;
}

static const char *row_signature(struct arena *arena, const struct runtime_operation *operation)
{
	const char *list = "";
	enum type type;

	for (uint32_t i = 0; (type = runtime_parameter(operation, i)) != TYPE_VOID; i++)
		list = arena_printf(arena, "%s%s%s", list, i ? ", " : "", type_name(type));
	return arena_printf(arena, "takes (%s) and gives %s", list,
			    operation->result == TYPE_VOID ? "nothing"
							   : type_name(operation->result));
}

const struct runtime_operation *node_runtime(struct parser *p, struct span span,
					     const struct function_decl *f, expr_list arguments)
{
	if (span.source->origin != SOURCE_STANDARD) {
		parser_error(
			p, span,
			"only the standard tapsets may use @runtime; write the body in script, "
			"or in embedded C between '%%{' and '%%}'");
		return NULL;
	}
	if (!fits(p, find_operator("@runtime"), span, arguments))
		return NULL;
	const struct expr *name = arguments.items[0];
	const struct runtime_operation *operation = runtime_named(name->text);

	if (!operation)
		parser_error(p, name->span,
			     "the runtime has no operation '%s'; name a row of stp_operations.def",
			     name->text);
	else if (!matches_row(f, operation))
		parser_error(p, f->span, "the operation '%s' %s; declare %s() with those types",
			     name->text, row_signature(p->arena, operation), f->name);
	return operation;
}

/* Takes the format or the delimiter off the front of a print's arguments. */
static const char *take_literal(struct parser *p, struct expr *e, const char *name,
				const char *role)
{
	if (!e->kids.count || kid(e, 0)->kind != EXPR_STRING) {
		parser_error(p, e->kids.count ? kid(e, 0)->span : e->span,
			     "the first argument of %s() is its %s, which must be a literal string",
			     name, role);
		return NULL;
	}
	e->kids.count--;
	e->kids.room--;
	return (*e->kids.items++)->text;
}

static void check_format(struct parser *p, struct span span, const char *rest)
{
	struct stp_piece piece = { 0 };

	while (!piece.error && (rest = stp_format_next(rest, &piece)))
		if (piece.error)
			parser_error(p, span, "bad conversion '%.*s' in the format: %s",
				     (int)piece.length, piece.text, piece.error);
}

/* Makes a call into an EXPR_PRINT if it is one of that family. */
static void recognise_print(struct parser *p, struct expr *e)
{
	const char *name = e->text;
	struct print print = { .to_string = name[0] == 's' };

	if (!starts_with(name + print.to_string, "print"))
		return;
	const char *ending = name + print.to_string + strlen("print");

	print.newline = ends_with(ending, "ln");
	if (same_text(ending, "f")) {
		print.format = take_literal(p, e, name, "format");
		check_format(p, e->span, print.format ?: "");
	} else if (same_text(name, "print_char")) {
		print.format = "%c";
	} else if (same_text(ending, "d") || same_text(ending, "dln")) {
		print.delimiter = take_literal(p, e, name, "delimiter");
		if (print.delimiter && e->kids.count < 2)
			parser_error(p, e->span, "%s() needs a delimiter and at least two values",
				     name);
	} else if (!*ending) {
		if (!e->kids.count)
			parser_error(p, e->span, "%s() needs at least one value", name);
	} else if (!same_text(ending, "ln")) {
		return;
	}
	e->kind = EXPR_PRINT;
	e->text = NULL;
	e->print = arena_copy(p->arena, &print, sizeof(print));
}

struct expr *node_call(struct parser *p, struct span span, const char *name, expr_list arguments)
{
	struct expr *e = node_named(p, EXPR_CALL, span, name);

	e->kids = arguments;
	recognise_print(p, e);
	return e;
}

struct expr *node_named(struct parser *p, enum expr_kind kind, struct span span, const char *text)
{
	struct expr *e = expr_new(p->arena, kind, span, NULL);

	e->text = text;
	return e;
}

struct expr *node_with_op(struct parser *p, enum expr_kind kind, enum op op, struct span span,
			  struct expr *first, struct expr *second)
{
	struct expr *e = expr_new(p->arena, kind, span, first, second, NULL);

	e->op = op;
	return e;
}

struct expr *node_negate(struct parser *p, struct span span, struct expr *operand)
{
	if (operand->kind == EXPR_NUMBER)
		return expr_number(p->arena, span, (int64_t)(0 - (uint64_t)operand->number));
	return node_with_op(p, EXPR_UNARY, OP_NEGATE, span, operand, NULL);
}

struct expr *node_compare(struct parser *p, enum op op, struct expr *left, struct expr *right)
{
	if ((op == OP_MATCH || op == OP_NOT_MATCH) && right->kind != EXPR_STRING)
		parser_error(p, right->span,
			     "the regular expression after '%s' must be a literal string",
			     op_name(op));
	return expr_binary(p->arena, op, left, right);
}

expr_list list_with(struct parser *p, expr_list list, struct expr *e)
{
	if (e)
		vec_push(p->arena, &list, e);
	return list;
}

struct expr *node_keyed(struct parser *p, enum expr_kind kind, struct span span, struct expr *array,
			expr_list keys)
{
	struct expr *e = expr_new(p->arena, kind, span, array, NULL);

	vec_each(key, &keys)
		vec_push(p->arena, &e->kids, key);
	return e;
}

/* Brackets round one value, with no `in` after them, only group it. */
struct expr *node_lone_key(struct parser *p, struct span span, expr_list keys)
{
	if (keys.count == 1 && keys.items[0]->kind != EXPR_WILDCARD)
		return keys.items[0];
	parser_error(p, span,
		     "a list of keys needs 'in' and an array after it, or an array before it");
	return expr_number(p->arena, span, 0);
}

struct expr *node_pretty(struct parser *p, struct span span, struct expr *operand, int64_t depth)
{
	struct expr *e = expr_new(p->arena, EXPR_PRETTY, span, operand, NULL);

	e->number = depth;
	return e;
}

/* The lexer leaves a `$` or `$$` that asks for pretty-printing on the end of the name. */
static struct expr *split_dollars(struct parser *p, struct expr *e)
{
	size_t length = strlen(e->text);
	size_t dollars = 0;

	while (dollars < length && e->text[length - 1 - dollars] == '$')
		dollars++;
	if (!dollars)
		return e;
	if (dollars > 2 || dollars == length)
		parser_error(p, e->span, "too many '$': a name may end with '$' or '$$'");
	e->text = arena_strndup(p->arena, e->text, length - dollars);
	return node_pretty(p, e->span, e, (int64_t)dollars);
}

struct expr *node_context(struct parser *p, struct span span, const char *name)
{
	return split_dollars(p, node_named(p, EXPR_CONTEXT, span, name + 1));
}

struct expr *node_member(struct parser *p, struct span span, struct expr *operand, const char *name)
{
	struct expr *e = expr_new(p->arena, EXPR_MEMBER, span, operand, NULL);

	e->text = name;
	return split_dollars(p, e);
}

struct stmt *node_stmt(struct parser *p, enum stmt_kind kind, struct span span, struct expr *e,
		       struct stmt *first, struct stmt *second)
{
	struct stmt *s = stmt_new(p->arena, kind, span);

	s->exprs = list_with(p, s->exprs, e);
	if (first)
		vec_push(p->arena, &s->body, first);
	if (second)
		vec_push(p->arena, &s->body, second);
	return s;
}

static struct stmt *loop_clause(struct parser *p, struct span span, struct expr *e)
{
	return e ? stmt_of_expr(p->arena, e) : stmt_new(p->arena, STMT_BLOCK, span);
}

struct stmt *node_loop(struct parser *p, struct span span, struct expr *start,
		       struct expr *condition, struct expr *step, struct stmt *each)
{
	struct stmt *s = node_stmt(p, STMT_LOOP, span,
				   condition ? condition : expr_number(p->arena, span, 1),
				   loop_clause(p, span, start), loop_clause(p, span, step));

	vec_push(p->arena, &s->body, each);
	return s;
}

struct stmt *node_delete(struct parser *p, struct span span, struct expr *place)
{
	if (place->kind != EXPR_VARIABLE && place->kind != EXPR_INDEX)
		parser_error(p, place->span,
			     "only a variable, an array or elements of an array can be deleted");
	return node_stmt(p, STMT_DELETE, span, place, NULL, NULL);
}

void loop_sort(struct parser *p, struct loop_head *head, struct span span, enum sort_order order,
	       uint32_t key, const char *extractor)
{
	if (extractor) {
		head->loop.sort_extractor = find_operator(extractor)->extractor;
		if (head->loop.sort_extractor == EXTRACT_NONE ||
		    head->loop.sort_extractor == EXTRACT_QUANTILE)
			parser_error(
				p, span,
				"a foreach cannot sort by %s, only by @count, @sum, @min, @max, "
				"@avg or @variance",
				extractor);
		else if (order == SORT_NONE)
			parser_error(p, span, "%s needs '+' or '-' after it, to give the order",
				     extractor);
	}
	if (order == SORT_NONE)
		return;
	if (head->loop.order != SORT_NONE)
		parser_error(p, span,
			     "a foreach sorts by only one thing; keep just one '+' or '-'");
	head->loop.order = order;
	head->loop.sort_key = key;
}

struct loop_head *loop_add_key(struct parser *p, struct loop_head *head, struct loop_variable key)
{
	if (!head)
		head = arena_new(p->arena, struct loop_head);
	vec_push(p->arena, &head->keys, key.variable);
	loop_sort(p, head, key.variable->span, key.order, head->keys.count, NULL);
	return head;
}

struct stmt *node_foreach(struct parser *p, struct span span, const struct loop_head *head,
			  struct expr *array, expr_list slice, struct expr *limit,
			  struct stmt *each)
{
	struct stmt *s = node_stmt(p, STMT_FOREACH, span, array, each, NULL);
	struct foreach *loop = arena_copy(p->arena, &head->loop, sizeof(*loop));

	loop->key_count = head->keys.count;
	loop->slice_count = slice.count;
	loop->has_value = head->value != NULL;
	loop->has_limit = limit != NULL;
	s->loop = loop;
	vec_each(key, &head->keys)
		vec_push(p->arena, &s->exprs, key);
	vec_each(key, &slice)
		vec_push(p->arena, &s->exprs, key);
	s->exprs = list_with(p, list_with(p, s->exprs, head->value), limit);
	return s;
}
