/* @table(ARRAY, ROWS), which becomes a sorted foreach round a @row.  The columns take their names
 * from the keys with which the script writes to the array. */
#include "translator/syntax/event.h"
#include "translator/syntax/parser.h"

#include <string.h>

#define TABLE "@table"

struct surveyor {
	struct arena *arena;
	const char *name;
	struct array_survey found;
	struct table stacks; /* the call that was last assigned to each variable */
};

static const char *key_name(const struct expr *key)
{
	static const char *const renamed[][2] = {
		{ "execname", "command" },
		{ "container_name", "container" },
		{ "backtrace", "kernel_stack" },
		{ "ubacktrace", "user_stack" },
	};

	if (key->kind != EXPR_VARIABLE && key->kind != EXPR_CALL && key->kind != EXPR_CONTEXT &&
	    key->kind != EXPR_MEMBER)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (same_text(key->text, renamed[i][0]))
			return renamed[i][1];
	return strchr(key->text, '$') ? NULL : key->text;
}

/* A variable that has been given a stack from elsewhere says so by its name. */
static enum key_kind key_kind(const struct surveyor *s, const struct expr *key)
{
	const struct expr *source =
		key->kind == EXPR_VARIABLE ? table_get(&s->stacks, key->text) ?: key : key;
	const char *name = key_name(source) ?: "";

	if (key->kind == EXPR_VARIABLE && !ends_with(name, "_stack"))
		name = key->text;
	return ends_with(name, "kernel_stack") ? KEY_KERNEL_STACK
	       : ends_with(name, "user_stack") ? KEY_USER_STACK
					       : KEY_PLAIN;
}

static bool note_write(struct expr *e, void *data)
{
	struct surveyor *s = data;

	if (e->kind != EXPR_ASSIGN && e->kind != EXPR_PREFIX && e->kind != EXPR_POSTFIX)
		return true;
	const struct expr *place = kid(e, 0),
			  *name = place->kind == EXPR_INDEX ? kid(place, 0) : place;

	if (e->kind == EXPR_ASSIGN && place->kind == EXPR_VARIABLE && kid(e, 1)->kind == EXPR_CALL)
		table_put(s->arena, &s->stacks, place->text, kid(e, 1));
	if (name->kind != EXPR_VARIABLE || !same_text(name->text, s->name))
		return true;
	for (uint32_t i = 1; i < place->kids.count; i++) {
		if (!s->found.is_written) {
			vec_push(s->arena, &s->found.key_names, NULL);
			vec_push(s->arena, &s->found.key_kinds, KEY_PLAIN);
		}
		if (i <= s->found.key_names.count && !s->found.key_names.items[i - 1]) {
			s->found.key_names.items[i - 1] = key_name(kid(place, i));
			s->found.key_kinds.items[i - 1] = key_kind(s, kid(place, i));
		}
	}
	s->found.is_written = true;
	s->found.is_statistic |= e->op == OP_SAMPLE;
	return true;
}

static stmt_list bodies_of(struct arena *arena, const struct script *script)
{
	stmt_list bodies = { 0 };

	vec_each(probe, &script->probes)
		vec_push(arena, &bodies, probe->body);
	vec_each(function, &script->functions)
		if (function->body)
			vec_push(arena, &bodies, function->body);
	vec_each(alias, &script->aliases) {
		if (alias->body)
			vec_push(arena, &bodies, alias->body);
		if (alias->epilogue)
			vec_push(arena, &bodies, alias->epilogue);
	}
	return bodies;
}

struct array_survey survey_array(struct arena *arena, const struct script *script, const char *name)
{
	struct surveyor s = { .arena = arena, .name = name };
	stmt_list bodies = bodies_of(arena, script);

	vec_each(body, &bodies) {
		s.stacks = (struct table){ 0 };
		stmt_walk(body, note_write, &s);
	}
	return s.found;
}

static struct expr *array_in(struct expr *shown)
{
	return expr_is_histogram(shown) ? kid(shown, 0) : shown;
}

/* Until it is expanded it is a call of a name that no function can have. */
struct expr *node_table(struct parser *p, struct span span, expr_list arguments)
{
	if (array_in(arguments.items[0])->kind != EXPR_VARIABLE)
		parser_error(
			p, arguments.items[0]->span,
			"@table takes the name of an array, or a histogram of one, with no keys");
	if (++p->tables == SYNTAX_MOST_TABLES + 1)
		parser_error(p, span, "a script can have at most %d of @table", SYNTAX_MOST_TABLES);
	return node_call(p, span, TABLE, arguments);
}

static bool is_table(const struct expr *e)
{
	return e->kind == EXPR_CALL && same_text(e->text, TABLE);
}

static void add_column(struct parser *p, struct event_parts *row, const char *name,
		       struct expr *value)
{
	vec_each(field, &row->fields)
		if (same_text(field.name, name))
			name = arena_printf(p->arena, "%s%u", name, row->fields.count + 1);
	vec_push(p->arena, &row->fields, ((struct event_field){ .name = name, .value = value }));
}

static struct expr *figure(struct parser *p, const char *extractor, const struct expr *value)
{
	return node_operator(p, value->span, extractor,
			     list_with(p, (expr_list){ 0 }, expr_clone(p->arena, value)));
}

/* A stack's column has a name that ends in "stack". */
static void add_key(struct parser *p, struct event_parts *row, const struct array_survey *survey,
		    uint32_t index, struct expr *key)
{
	const char *name =
		survey->key_names.items[index] ?: arena_printf(p->arena, "key%u", index + 1);
	enum key_kind kind = survey->key_kinds.items[index];

	if (kind != KEY_PLAIN)
		key = node_call(p, key->span,
				kind == KEY_USER_STACK ? "sprint_usyms" : "sprint_syms",
				list_with(p, (expr_list){ 0 }, key));
	add_column(p, row,
		   kind == KEY_PLAIN || ends_with(name, "stack")
			   ? name
			   : arena_printf(p->arena, "%s_stack", name),
		   key);
}

static struct stmt *print_row(struct parser *p, const struct array_survey *survey,
			      struct expr *shown, expr_list keys)
{
	static const char *const figures[][2] = { { "@sum", "total" },
						  { "@avg", "mean" },
						  { "@max", "max" } };
	struct expr *array = expr_clone(p->arena, array_in(shown));
	struct expr *value =
		keys.count ? node_keyed(p, EXPR_INDEX, shown->span, array, keys) : array;
	struct stmt *block = stmt_new(p->arena, STMT_BLOCK, shown->span);
	struct event_parts row = { .name = ROW_EVENT };

	vec_each(key, &keys)
		add_key(p, &row, survey, key_index, expr_clone(p->arena, key));
	if (survey->is_statistic)
		add_column(p, &row, "count", figure(p, "@count", value));
	else
		add_column(p, &row, array->text, value);
	for (size_t i = 0; survey->is_statistic && i < ARRAY_SIZE(figures); i++)
		add_column(p, &row, arena_printf(p->arena, "%s_%s", figures[i][1], array->text),
			   figure(p, figures[i][0], value));
	vec_push(p->arena, &block->body,
		 stmt_of_expr(p->arena, expr_event(p->arena, shown->span, &row)));
	if (expr_is_histogram(shown)) {
		struct expr *histogram = expr_clone(p->arena, shown);

		histogram->kids.items[0] = expr_clone(p->arena, value);
		vec_push(p->arena, &block->body,
			 stmt_of_expr(p->arena,
				      node_call(p, shown->span, "print",
						list_with(p, (expr_list){ 0 }, histogram))));
	}
	return survey->is_statistic && !keys.count
		       ? node_stmt(p, STMT_IF, shown->span, figure(p, "@count", value), block, NULL)
		       : block;
}

static struct stmt *expanded(struct parser *p, const struct expr *table)
{
	struct expr *shown = kid(table, 0), *array = array_in(shown);
	struct array_survey survey = survey_array(p->arena, p->script, array->text);
	struct loop_head *head = NULL;
	expr_list keys = { 0 };

	if (!survey.is_written)
		parser_error(p, array->span,
			     "nothing in this file writes to '%s', so @table cannot tell its "
			     "columns; use foreach and @row",
			     array->text);
	for (uint32_t i = 0; i < survey.key_names.count; i++) {
		const char *name = arena_printf(p->arena, "_%s_key%u", array->text, i + 1);

		vec_push(p->arena, &keys, node_named(p, EXPR_VARIABLE, array->span, name));
		head = loop_add_key(
			p, head,
			(struct loop_variable){ node_named(p, EXPR_VARIABLE, array->span, name),
						SORT_NONE });
	}
	struct stmt *each = print_row(p, &survey, shown, keys);

	if (!head)
		return each;
	loop_sort(p, head, table->span, SORT_DESCENDING, 0, survey.is_statistic ? "@sum" : NULL);
	return node_foreach(p, table->span, head, array, (expr_list){ 0 },
			    table->kids.count > 1 ? kid(table, 1) : NULL, each);
}

static bool refuse_table(struct expr *e, void *p)
{
	if (is_table(e))
		parser_error(p, e->span, "@table is a statement, and gives no value");
	return true;
}

static void expand_within(struct parser *p, struct stmt *s)
{
	vec_each(inner, &s->body)
		expand_within(p, inner);
	if (s->kind == STMT_EXPR && is_table(s->exprs.items[0]))
		*s = *expanded(p, s->exprs.items[0]);
}

void expand_tables(struct parser *p)
{
	stmt_list bodies = bodies_of(p->arena, p->script);

	vec_each(body, &bodies) {
		expand_within(p, body);
		stmt_walk(body, refuse_table, p);
	}
}
