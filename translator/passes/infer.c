/* In: names bound, target values lowered.  Out: every variable, function and expression has a type.
 *
 * Things that must have the same type are joined into a set, so one walk settles all that can be
 * settled.  A second walk writes the types into the tree and reports what is still unknown. */
#include "translator/passes/passes.h"
#include "translator/passes/uses.h"

#include <string.h>

struct inference {
	struct unit *u;
	const struct routine *routine;
};

static struct typing *root_of(struct typing *t)
{
	struct typing *root = t;

	while (root->same)
		root = root->same;
	while (t->same) {
		struct typing *next = t->same;

		t->same = root;
		t = next;
	}
	return root;
}

static struct typing *known(struct inference *in, enum type type, struct span at)
{
	struct typing *t = arena_new(in->u->arena, struct typing);

	*t = (struct typing){ .type = type, .at = at };
	return t;
}

static const char *subject(struct inference *in, struct expr *e)
{
	const struct expr *name = expr_is_histogram(e) || e->kind == EXPR_IN ? NULL : place_name(e);

	if (e->kind == EXPR_CALL)
		return arena_printf(in->u->arena, "the result of %s()", e->text);
	if (!name || name->text[0] == '@')
		return "this";
	return arena_printf(in->u->arena, e == name ? "'%s'" : "an element of '%s'", name->text);
}

static bool same_place(struct span a, struct span b)
{
	return a.source == b.source && a.offset == b.offset;
}

static void report_clash(struct inference *in, struct expr *e, const struct typing *has,
			 const struct typing *wanted)
{
	struct diagnostics *d = in->u->diag;
	const char *hint = "";

	if (has->type == TYPE_VOID) {
		diag(d, DIAG_ERROR, e->span, "type mismatch: %s is used as a %s, but there is none",
		     subject(in, e), type_name(wanted->type));
		return;
	}
	if (has->type == TYPE_STATISTIC)
		hint = "; read it with @count(), @sum(), @avg() or their kin";
	else if (has->type == TYPE_LONG && wanted->type == TYPE_STRING)
		hint = "; sprint() turns a long into a string";
	else if (has->type == TYPE_STRING && wanted->type == TYPE_LONG)
		hint = "; strtol() turns a string into a long";
	diag(d, DIAG_ERROR, e->span, "type mismatch: %s is used as a %s here, but it is a %s%s",
	     subject(in, e), type_name(wanted->type), type_name(has->type), hint);
	if (has->at.source && !same_place(has->at, e->span))
		diag(d, DIAG_NOTE, has->at, "it became a %s here", type_name(has->type));
	if (wanted->at.source && !same_place(wanted->at, e->span))
		diag(d, DIAG_NOTE, wanted->at, "the need for a %s comes from here",
		     type_name(wanted->type));
}

/* `has` is the type of e. */
static void join(struct inference *in, struct expr *e, struct typing *has, struct typing *wanted)
{
	has = root_of(has);
	wanted = root_of(wanted);
	if (has == wanted)
		return;
	if (has->type == TYPE_UNKNOWN)
		has->same = wanted;
	else if (wanted->type == TYPE_UNKNOWN)
		wanted->same = has;
	else if (has->type != wanted->type)
		report_clash(in, e, has, wanted);
}

static struct typing *infer(struct inference *in, struct expr *e);

static void want_same(struct inference *in, struct expr *e, struct typing *wanted)
{
	if (e->kind != EXPR_WILDCARD)
		join(in, e, infer(in, e), wanted);
}

static void want(struct inference *in, struct expr *e, enum type type)
{
	want_same(in, e, known(in, type, e->span));
}

static struct typing *want_all(struct inference *in, struct expr *e, enum type operands,
			       enum type result)
{
	vec_each(child, &e->kids)
		want(in, child, operands);
	return known(in, result, e->span);
}

static struct typing *infer_element(struct inference *in, struct expr *e)
{
	struct expr *array = kid(e, 0);

	if (expr_is_histogram(array)) {
		infer(in, array);
		want(in, kid(e, 1), TYPE_LONG);
		return known(in, TYPE_LONG, e->span);
	}
	for (uint32_t i = 1; i < e->kids.count; i++)
		want_same(in, kid(e, i), &array->variable->global->keys[i - 1]);
	return e->kind == EXPR_IN ? known(in, TYPE_LONG, e->span) : &array->variable->value;
}

static struct typing *infer_binary(struct inference *in, struct expr *e)
{
	if (e->op == OP_CONCAT)
		return want_all(in, e, TYPE_STRING, TYPE_STRING);
	if (e->op == OP_MATCH || e->op == OP_NOT_MATCH)
		return want_all(in, e, TYPE_STRING, TYPE_LONG);
	if (e->op < OP_EQUAL || e->op > OP_GREATER_EQUAL)
		return want_all(in, e, TYPE_LONG, TYPE_LONG);
	want_same(in, kid(e, 1), infer(in, kid(e, 0)));
	return known(in, TYPE_LONG, e->span);
}

static struct typing *infer_assign(struct inference *in, struct expr *e)
{
	if (e->op == OP_SAMPLE) {
		want(in, kid(e, 0), TYPE_STATISTIC);
		want(in, kid(e, 1), TYPE_LONG);
		return known(in, TYPE_LONG, e->span);
	}
	if (e->op == OP_CONCAT)
		return want_all(in, e, TYPE_STRING, TYPE_STRING);
	if (e->op != OP_NONE)
		return want_all(in, e, TYPE_LONG, TYPE_LONG);
	struct typing *value = infer(in, kid(e, 1));

	want_same(in, kid(e, 0), value);
	return value;
}

static struct typing *infer_call(struct inference *in, struct expr *e)
{
	struct function *first = e->callees->functions.items[0];

	vec_each(argument, &e->kids) {
		struct typing *given = infer(in, argument);

		vec_each(f, &e->callees->functions)
			join(in, argument, given, &f->scope.variables.items[argument_index]->value);
	}
	vec_each(f, &e->callees->functions)
		join(in, e, &f->result, &first->result);
	return &first->result;
}

static struct typing *infer_print(struct inference *in, struct expr *e)
{
	format_arguments wanted = { 0 };
	bool has_format = e->print->format && format_read(in->u, e, &wanted);

	vec_each(argument, &e->kids) {
		if (has_format)
			want(in, argument, wanted.items[argument_index].type);
		else
			infer(in, argument);
	}
	return known(in, e->print->to_string ? TYPE_STRING : TYPE_VOID, e->span);
}

static struct typing *infer(struct inference *in, struct expr *e)
{
	struct typing *t;

	switch (e->kind) {
	case EXPR_NUMBER:
		return known(in, TYPE_LONG, e->span);
	case EXPR_STRING:
		return known(in, TYPE_STRING, e->span);
	case EXPR_VARIABLE:
		return &e->variable->value;
	case EXPR_INDEX:
	case EXPR_IN:
		return infer_element(in, e);
	case EXPR_UNARY:
	case EXPR_PREFIX:
	case EXPR_POSTFIX:
		return want_all(in, e, TYPE_LONG, TYPE_LONG);
	case EXPR_BINARY:
		return infer_binary(in, e);
	case EXPR_TERNARY:
		want(in, kid(e, 0), TYPE_LONG);
		t = infer(in, kid(e, 1));
		want_same(in, kid(e, 2), t);
		return t;
	case EXPR_ASSIGN:
		return infer_assign(in, e);
	case EXPR_CALL:
		return infer_call(in, e);
	case EXPR_PRINT:
		return infer_print(in, e);
	case EXPR_EXTRACT:
	case EXPR_HIST_LOG:
	case EXPR_HIST_LINEAR:
		want(in, kid(e, 0), TYPE_STATISTIC);
		return known(in, TYPE_LONG, e->span);
	case EXPR_EMBEDDED:
		return known(in, embedded_has_mark(e, "string") ? TYPE_STRING : TYPE_LONG, e->span);
	case EXPR_RUNTIME:
		vec_each(argument, &e->kids) {
			if (argument->type == TYPE_UNKNOWN)
				infer(in, argument);
			else
				want(in, argument, argument->type);
		}
		return known(in, e->type, e->span);
	case EXPR_CONSTANT:
		return known(in, e->type, e->span);
	case EXPR_WILDCARD:
	case EXPR_PROBEWRITE:
	case EXPR_CONTEXT:
	case EXPR_AT_VAR:
	case EXPR_CAST:
	case EXPR_MEMBER:
	case EXPR_ELEMENT:
	case EXPR_ADDRESS:
	case EXPR_PRETTY:
	case EXPR_DEFINED:
	case EXPR_ENTRY:
	case EXPR_MACHINE:
	case EXPR_INVALID:
		break;
	}
	diag(in->u->diag, DIAG_ERROR, e->span, "this has no value here");
	return known(in, TYPE_UNKNOWN, e->span);
}

static void infer_foreach(struct inference *in, const struct stmt *s)
{
	struct expr *over = s->exprs.items[0];
	struct typing *value = infer(in, over);

	for (uint32_t i = 0; i < s->loop->key_count; i++) {
		struct typing *key =
			expr_is_histogram(over) ? value : &over->variable->global->keys[i];

		want_same(in, foreach_key(s, i), key);
		if (s->loop->slice_count)
			want_same(in, foreach_slice(s, i), key);
	}
	if (s->loop->sort_extractor != EXTRACT_NONE)
		want(in, over, TYPE_STATISTIC);
	if (foreach_value(s))
		want_same(in, foreach_value(s), value);
	if (foreach_limit(s))
		want(in, foreach_limit(s), TYPE_LONG);
}

static void infer_stmt(struct inference *in, const struct stmt *s)
{
	struct expr *e = s->exprs.count ? s->exprs.items[0] : NULL;

	if (s->kind == STMT_FOREACH)
		infer_foreach(in, s);
	else if (e && s->kind == STMT_RETURN)
		want_same(in, e, &in->routine->function->result);
	else if (e && (s->kind == STMT_EXPR || s->kind == STMT_DELETE))
		infer(in, e);
	else if (e)
		want(in, e, s->kind == STMT_TRY ? TYPE_STRING : TYPE_LONG);
	vec_each(inner, &s->body)
		infer_stmt(in, inner);
}

static void infer_routine(struct unit *u, const struct routine *routine)
{
	if (routine->body)
		infer_stmt(&(struct inference){ .u = u, .routine = routine }, routine->body);
}

/* The second walk. */

static enum type settle(struct typing *t, enum type otherwise)
{
	struct typing *root = root_of(t);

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
		return e->print->to_string ? TYPE_STRING : TYPE_VOID;
	case EXPR_EMBEDDED:
		return embedded_has_mark(e, "string") ? TYPE_STRING : TYPE_LONG;
	case EXPR_RUNTIME:
	case EXPR_CONSTANT:
		return e->type;
	default:
		return e->kind == EXPR_STRING ? TYPE_STRING : TYPE_LONG;
	}
}

static void report_not_a_value(struct inference *in, struct expr *e)
{
	struct unit *u = in->u;

	if (e->type == TYPE_STATISTIC)
		diag(u->diag, DIAG_ERROR, e->span,
		     "type mismatch: %s is a statistic, not a value; read it with @count(), "
		     "@sum(), "
		     "@avg() or their kin",
		     subject(in, e));
	else if (e->kind == EXPR_CALL || e->kind == EXPR_PRINT)
		diag(u->diag, DIAG_ERROR, e->span,
		     "unresolved type: %s() gives no value, or none whose type is known",
		     e->kind == EXPR_CALL ? e->text : "print");
	else if (place_name(e))
		diag(u->diag, DIAG_ERROR, e->span,
		     "unresolved type: nothing makes %s a long or a string%s", subject(in, e),
		     *near_variable(u, in->routine->scope, place_name(e)->text)
			     ? near_variable(u, in->routine->scope, place_name(e)->text)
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

static void settle_expr(struct inference *in, struct expr *e, bool value_wanted)
{
	vec_each(child, &e->kids)
		settle_expr(in, child, is_operand(e, child_index, value_wanted));
	e->type = settled_type(e);
	if (value_wanted && e->type != TYPE_LONG && e->type != TYPE_STRING)
		report_not_a_value(in, e);
	if (e->kind == EXPR_PRINT && !in->u->diag->errors)
		print_add_format(in->u, e);
}

static void settle_stmt(struct inference *in, const struct stmt *s)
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
		settle_stmt(&(struct inference){ .u = u, .routine = routine }, routine->body);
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
		diag(u->diag, DIAG_NOTE, root_of(t)->at, "it became one here");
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
	}
	vec_each(f, &u->functions)
		if (f->decl->runtime && f->decl->type == TYPE_UNKNOWN)
			f->result.type = TYPE_VOID;
	each_routine(u, infer_routine);
	vec_each(assignment, &u->settings->assignments)
		check_assignment(u, assignment);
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
