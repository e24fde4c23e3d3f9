/* Statements and whole scripts back to text. */
#include "translator/syntax/unparse.h"

#include "translator/syntax/parser.h"

#include <inttypes.h>

enum {
	MOST_INDENT = 32 /* keeps the text of a deep tree in proportion to it */
};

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
		unparse_keys(out, &s->exprs, 1 + loop->key_count,
			     1 + loop->key_count + loop->slice_count);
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
	unparse_list(out, &s->exprs, 0, s->exprs.count);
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

static void parenthesised(struct buffer *out, const struct expr *e)
{
	buffer_add_char(out, '(');
	unparse_expr(out, e);
	buffer_add_char(out, ')');
}

void unparse_point(struct buffer *out, const struct probe_point *point)
{
	vec_each(component, &point->components) {
		buffer_printf(out, "%s%s", component_index ? "." : "", component.name);
		if (component.argument)
			parenthesised(out, component.argument);
	}
	if (point->optional)
		buffer_add_char(out, point->sufficient ? '!' : '?');
	if (point->condition) {
		buffer_add_text(out, " if ");
		parenthesised(out, point->condition);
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
		buffer_printf(out, "@runtime(\"%s\")", function->runtime->name);
	buffer_add_char(out, '\n');
}

static void global_item(struct buffer *out, const struct global_decl *global)
{
	buffer_printf(out, "%s%sglobal %s%s", global->is_relaxed ? "@relaxed " : "",
		      global->is_private ? "private " : "", global->name, global->wraps ? "%" : "");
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
