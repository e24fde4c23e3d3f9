/* Builds what stands at the top of a script: probes with their points, functions and globals. */
#include "translator/syntax/parser.h"
#include "translator/syntax/preprocess.h"

enum {
	MOST_ROWS = 1 << 30
};

/* A walk over a finished body, for the rules that depend on where a node stands. */
struct survey {
	struct parser *p;
	const struct function_decl *function;
	size_t nodes;
};

static bool within_depth(struct survey *survey, struct span span, unsigned depth)
{
	survey->nodes++;
	if (depth > SYNTAX_MOST_DEPTH)
		report_too_deep(survey->p, span);
	return depth <= SYNTAX_MOST_DEPTH;
}

static void survey_expr(struct survey *survey, const struct expr *e, unsigned depth,
			bool is_deleted)
{
	if (!within_depth(survey, e->span, depth))
		return;
	vec_each(child, &e->kids) {
		if (child->kind == EXPR_WILDCARD && e->kind != EXPR_IN && !is_deleted)
			parser_error(
				survey->p, child->span,
				"'*' can stand for a key only in 'delete', 'foreach' and 'in'");
		survey_expr(survey, child, depth + 1, false);
	}
}

static void survey_stmt(struct survey *survey, const struct stmt *s, unsigned depth)
{
	if (!s || !within_depth(survey, s->span, depth))
		return;
	if (s->kind == STMT_RETURN && !survey->function)
		parser_error(survey->p, s->span,
			     "'return' belongs in a function; use 'next' to leave a probe");
	else if (s->kind == STMT_RETURN && !s->exprs.count &&
		 (survey->function->type == TYPE_LONG || survey->function->type == TYPE_STRING))
		parser_error(survey->p, s->span, "'%s' gives a %s, so 'return' needs a value",
			     survey->function->name, type_name(survey->function->type));
	vec_each(e, &s->exprs)
		survey_expr(survey, e, depth + 1, s->kind == STMT_DELETE);
	vec_each(inner, &s->body)
		survey_stmt(survey, inner, depth + 1);
}

static bool charge_parts(struct parser *p, struct span span, size_t parts)
{
	p->group_parts += parts;
	return p->group_parts <= SYNTAX_MOST_GROUP_PARTS ||
	       preprocessor_stop(
		       p->pp, span,
		       "brace groups multiply out to more than %d components, which is the "
		       "limit; use wildcards in their place",
		       SYNTAX_MOST_GROUP_PARTS);
}

point_list points_of(struct parser *p, struct span span, const char *name,
		     const struct expr *argument)
{
	struct probe_point *point = arena_new(p->arena, struct probe_point);
	struct component component = { name, argument, span };
	point_list points = { 0 };

	point->span = span;
	vec_push(p->arena, &point->components, component);
	vec_push(p->arena, &points, point);
	return points;
}

point_list points_append(struct parser *p, struct span span, point_list left, point_list right)
{
	if (charge_parts(p, span, right.count - 1))
		vec_each(point, &right)
			vec_push(p->arena, &left, point);
	return left;
}

static void extend_point(struct parser *p, struct probe_point *point,
			 const struct probe_point *tail)
{
	vec_each(component, &tail->components)
		vec_push(p->arena, &point->components, component);
	point->optional = tail->optional;
	point->sufficient = tail->sufficient;
	point->condition = tail->condition;
	point->span = point->span.source ? span_join(point->span, tail->span) : tail->span;
}

/* Gives the point a condition of its own, since later passes rewrite it in place. */
static bool copy_condition(struct parser *p, struct probe_point *point, struct expr *condition)
{
	struct survey survey = { .p = p };

	survey_expr(&survey, condition, 1, false);
	if (p->pp->stopped || !charge_parts(p, condition->span, survey.nodes))
		return false;
	point->condition = expr_clone(p->arena, condition);
	return true;
}

static bool is_marked(const struct probe_point *point)
{
	return point->optional || point->condition;
}

point_list points_join(struct parser *p, struct span span, point_list left, point_list right)
{
	point_list product = { 0 };

	vec_each(head, &left) {
		if (p->pp->stopped)
			return left;
		if (is_marked(head))
			parser_error(
				p, head->span,
				"'?', '!' and 'if' belong at the end of the whole probe point");
		if (left.count == 1 && right.count == 1) {
			if (charge_parts(p, span, right.items[0]->components.count - 1))
				extend_point(p, head, right.items[0]);
			return left;
		}
		vec_each(tail, &right) {
			struct probe_point *point = arena_new(p->arena, struct probe_point);

			if (!charge_parts(p, span, head->components.count + tail->components.count))
				return left;
			extend_point(p, point, head);
			extend_point(p, point, tail);
			if (tail->condition && !copy_condition(p, point, tail->condition))
				return left;
			vec_push(p->arena, &product, point);
		}
	}
	return product;
}

point_list points_finish(struct parser *p, struct span span, point_list points, int mark,
			 struct expr *condition)
{
	struct survey survey = { .p = p };

	if ((!mark && !condition) || !charge_parts(p, span, points.count - 1))
		return points;
	vec_each(point, &points) {
		if ((mark && point->optional) || (condition && point->condition)) {
			parser_error(p, span,
				     "'?', '!' or 'if' is both inside and after this group");
			break;
		}
		point->optional |= mark != 0;
		point->sufficient |= mark == '!';
		if (condition && !point_index)
			point->condition = condition;
		else if (condition && !copy_condition(p, point, condition))
			break;
	}
	if (condition)
		survey_expr(&survey, condition, 1, false);
	return points;
}

void add_probe(struct parser *p, struct probe probe)
{
	struct survey survey = { .p = p };
	struct probe *copy = arena_copy(p->arena, &probe, sizeof(probe));

	survey_stmt(&survey, probe.body, 1);
	survey_stmt(&survey, probe.epilogue, 1);
	if (probe.names.count)
		vec_push(p->arena, &p->script->aliases, copy);
	else
		vec_push(p->arena, &p->script->probes, copy);
}

void add_function(struct parser *p, struct function_decl *function)
{
	struct survey survey = { .p = p, .function = function };
	struct table names = { 0 };

	vec_each(parameter, &function->parameters) {
		if (table_get(&names, parameter.name))
			parser_error(p, parameter.span, "two parameters are named '%s'; rename one",
				     parameter.name);
		table_put(p->arena, &names, parameter.name, function);
	}
	survey_stmt(&survey, function->body, 1);
	vec_push(p->arena, &p->script->functions, function);
}

struct global_decl global_of(int marks, const char *name, bool wraps, struct expr *initial,
			     struct span span)
{
	return (struct global_decl){ .name = name,
				     .is_private = marks & GLOBAL_PRIVATE,
				     .is_relaxed = marks & GLOBAL_RELAXED,
				     .wraps = wraps,
				     .initial = initial,
				     .span = span };
}

void add_global(struct parser *p, struct global_decl global, const struct expr *size)
{
	if (size && (size->number < 1 || size->number > MOST_ROWS))
		parser_error(p, size->span, "an array's size must be from 1 to %d", MOST_ROWS);
	if (global.initial && (size || global.wraps))
		parser_error(p, global.initial->span,
			     "an array cannot have a first value; fill it in a 'begin' probe");
	global.size = size ? size->number : 0;
	vec_push(p->arena, &p->script->globals, arena_copy(p->arena, &global, sizeof(global)));
}
