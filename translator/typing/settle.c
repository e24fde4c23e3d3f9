/* In: names bound, target values lowered.  Out: every variable, function and expression has a type.
 * Once infer.c has joined what it can, a second walk writes the types into the tree and reports
 * what is still unknown. */
#include "translator/expand/expand.h"
#include "translator/names/uses.h"
#include "translator/typing/infer.h"

#include <string.h>

struct settling {
	struct unit *u;
	const struct routine *routine;
};

static enum type settle(struct typing *t, enum type otherwise)
{
	struct typing *root = typing_root(t);

	if (root->type == TYPE_UNKNOWN)
		root->type = otherwise;
	return t->type = root->type;
}

static enum type settled_type(struct expr *e)
{
	switch (e->kind) {
	case EXPR_VARIABLE:
		return settle(&e->variable->value, TYPE_UNKNOWN);
	case EXPR_INDEX:
		return kid(e, 0)->type;
	case EXPR_CALL:
		return settle(&e->callees->functions.items[0]->result, TYPE_UNKNOWN);
	case EXPR_TERNARY:
	case EXPR_ASSIGN:
		return kid(e, 1)->type;
	case EXPR_BINARY:
		return e->op == OP_CONCAT ? TYPE_STRING : TYPE_LONG;
	case EXPR_PRINT:
		return e->print->to_string ? TYPE_STRING : TYPE_LONG;
	case EXPR_EMBEDDED:
		return embedded_has_mark(e, "string") ? TYPE_STRING : TYPE_LONG;
	case EXPR_RUNTIME:
	case EXPR_CONSTANT:
		return e->type;
	default:
		return e->kind == EXPR_STRING ? TYPE_STRING : TYPE_LONG;
	}
}

static void report_not_a_value(const struct settling *in, struct expr *e)
{
	struct unit *u = in->u;

	if (e->type == TYPE_STATISTIC)
		diag(u->diag, DIAG_ERROR, e->span,
		     "type mismatch: %s is a statistic, not a value; read it with @count(), "
		     "@sum(), "
		     "@avg() or their kin",
		     type_subject(u, e));
	else if (e->kind == EXPR_CALL)
		diag(u->diag, DIAG_ERROR, e->span,
		     "unresolved type: %s() gives no value, or none whose type is known", e->text);
	else if (lvalue_name(e))
		diag(u->diag, DIAG_ERROR, e->span,
		     "unresolved type: nothing makes %s a long or a string%s", type_subject(u, e),
		     *near_variable(u, in->routine->scope, lvalue_name(e)->text)
			     ? near_variable(u, in->routine->scope, lvalue_name(e)->text)
			     : "; assign to it somewhere");
}

/* Whether a child must be a long or a string. */
static bool is_operand(const struct expr *e, uint32_t index, bool value_wanted)
{
	if (e->kind == EXPR_TERNARY)
		return value_wanted;
	return index > 0 ||
	       !(e->kind == EXPR_INDEX || e->kind == EXPR_IN || e->kind == EXPR_EXTRACT ||
		 expr_is_histogram(e) || (e->kind == EXPR_ASSIGN && e->op == OP_SAMPLE));
}

static void settle_expr(const struct settling *in, struct expr *e, bool value_wanted)
{
	vec_each(child, &e->kids)
		settle_expr(in, child, is_operand(e, child_index, value_wanted));
	e->type = settled_type(e);
	if (value_wanted && e->type != TYPE_LONG && e->type != TYPE_STRING &&
	    !diag_is_full(in->u->diag))
		report_not_a_value(in, e);
	if (e->kind == EXPR_PRINT && !in->u->diag->errors)
		print_add_format(in->u, e);
}

static void settle_stmt(const struct settling *in, const struct stmt *s)
{
	vec_each(e, &s->exprs)
		settle_expr(in, e,
			    s->kind == STMT_FOREACH
				    ? e_index > 0
				    : s->kind != STMT_EXPR && s->kind != STMT_DELETE);
	vec_each(inner, &s->body)
		settle_stmt(in, inner);
}

static void settle_routine(struct unit *u, const struct routine *routine)
{
	if (routine->body)
		settle_stmt(&(struct settling){ .u = u, .routine = routine }, routine->body);
}

/* What is still unknown is never used as a value, so any type will do. */
static void settle_rest(struct unit *u, const struct routine *routine)
{
	(void)u;
	vec_each(v, &routine->scope->variables)
		settle(&v->value, TYPE_LONG);
	if (routine->function)
		settle(&routine->function->result, TYPE_VOID);
}

static void settle_global(struct global *global)
{
	settle(&global->variable.value, TYPE_LONG);
	for (uint32_t i = 0; i < global->arity; i++)
		settle(&global->keys[i], TYPE_LONG);
}

static void check_assignment(struct unit *u, const char *assignment)
{
	int64_t number;

	vec_each(global, &u->globals) {
		const char *prefix = arena_printf(u->arena, "%s=", global->decl->name);

		if (!global->is_assigned || !starts_with(assignment, prefix))
			continue;
		struct typing *t = &global->variable.value;
		bool is_number = parse_integer(assignment + strlen(prefix), &number);
		enum type type = settle(t, is_number ? TYPE_LONG : TYPE_STRING);

		if (type == TYPE_STRING || (type == TYPE_LONG && is_number))
			continue;
		diag(u->diag, DIAG_ERROR, (struct span){ 0 }, "-G %s: '%s' is a %s%s", assignment,
		     global->decl->name, type_name(type),
		     type == TYPE_LONG ? "; give a whole number" : ", which cannot be set");
		diag(u->diag, DIAG_NOTE, typing_root(t)->at, "it became one here");
	}
}

void infer_types(struct unit *u)
{
	vec_each(global, &u->globals) {
		const struct expr *initial = global->decl->initial;

		if (initial)
			global->variable.value = (struct typing){
				.type = initial->kind == EXPR_STRING ? TYPE_STRING : TYPE_LONG,
				.at = initial->span,
			};
		if (initial && initial->kind == EXPR_STRING &&
		    strlen(initial->text) >= (size_t)u->limits.string_size)
			diag(u->diag, DIAG_WARNING, initial->span,
			     "this string is cut to %lld bytes; raise the limit with "
			     "-DMAXSTRINGLEN=N",
			     u->limits.string_size - 1);
	}
	each_routine(u, infer_routine);
	vec_each(assignment, &u->settings->assignments)
		check_assignment(u, assignment);
	if (u->diag->errors)
		return;
	infer_from_dead_code(u);
	if (u->diag->errors)
		return;
	each_routine(u, settle_routine);
	vec_each(global, &u->globals)
		settle_global(global);
	each_routine(u, settle_rest);
}

void infer_handler(struct unit *u, struct handler *h)
{
	struct routine routine = { .body = h->body, .scope = &h->scope, .handler = h };

	infer_routine(u, &routine);
	settle_routine(u, &routine);
	settle_rest(u, &routine);
}
