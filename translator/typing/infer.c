/* Things that must have the same type are joined into a set, so one walk settles all that can be
 * settled.  The walk bears with unknown names and misused arrays, which are reported elsewhere. */
#include "translator/typing/infer.h"

#include "translator/expand/expand.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"

#include <ctype.h>

/* A walk over code that may be dead.  Only a clash in the user's own text is reported. */
struct consultation {
	struct diagnostics *diag;
	bool is_all_dead;
	bool is_quiet;
	VEC(struct function *) callees; /* that live code does not reach */
};

struct inference {
	struct unit *u;
	const struct routine *routine;
	struct consultation *dead; /* NULL for live code */
};

struct typing *typing_root(struct typing *t)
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

const char *type_subject(struct unit *u, struct expr *e)
{
	const struct expr *name =
		expr_is_histogram(e) || e->kind == EXPR_IN ? NULL : lvalue_name(e);

	if (e->kind == EXPR_CALL)
		return arena_printf(u->arena, "the result of %s()", e->text);
	if (!name || name->text[0] == '@')
		return "this";
	return arena_printf(u->arena, e == name ? "'%s'" : "an element of '%s'", name->text);
}

static bool same_place(struct span a, struct span b)
{
	return a.source == b.source && a.offset == b.offset;
}

/* By now a $variable is a read of a register or of memory, so the script's text is asked. */
static bool is_of_probed_code(const struct expr *e)
{
	const char *text = e->span.source ? e->span.source->text + e->span.offset : "";

	return (text[0] == '$' && isalpha((unsigned char)text[1])) ||
	       starts_with(text, "@entry($") ||
	       (e->text && (ends_with(e->text, "_arg") || ends_with(e->text, "_uaddr")));
}

static void report_clash(struct inference *in, struct expr *e, const struct typing *has,
			 const struct typing *wanted)
{
	const struct consultation *dead = in->dead;
	struct diagnostics *d = dead ? dead->diag : in->u->diag;
	enum diag_level level = dead && !dead->is_all_dead ? DIAG_WARNING : DIAG_ERROR;
	const char *hint = "";

	if (dead && (dead->is_quiet || !span_is_users(e->span)))
		return;
	if (has->type == TYPE_VOID) {
		diag(d, level, e->span, "type mismatch: %s is used as a %s, but there is none",
		     type_subject(in->u, e), type_name(wanted->type));
		return;
	}
	if (has->type == TYPE_STATISTIC)
		hint = "; read it with @count(), @sum(), @avg() or their kin";
	else if (has->type == TYPE_LONG && wanted->type == TYPE_STRING)
		hint = is_of_probed_code(e) ? "; if it points to text, read that with "
					      "user_string() or kernel_string()"
					    : "; sprint() turns a long into a string";
	else if (has->type == TYPE_STRING && wanted->type == TYPE_LONG)
		hint = "; strtol() turns a string into a long";
	diag(d, level, e->span, "type mismatch: %s is used as a %s here, but it is a %s%s",
	     type_subject(in->u, e), type_name(wanted->type), type_name(has->type), hint);
	if (has->at.source && !same_place(has->at, e->span))
		diag(d, DIAG_NOTE, has->at, "it became a %s here", type_name(has->type));
	if (wanted->at.source && !same_place(wanted->at, e->span))
		diag(d, DIAG_NOTE, wanted->at, "the need for a %s comes from here",
		     type_name(wanted->type));
}

/* `has` is the type of e. */
static void join(struct inference *in, struct expr *e, struct typing *has, struct typing *wanted)
{
	has = typing_root(has);
	wanted = typing_root(wanted);
	if (has == wanted)
		return;
	/* Dead code makes nothing a statistic, or void. */
	if (in->dead && (has->type == TYPE_UNKNOWN || wanted->type == TYPE_UNKNOWN) &&
	    (has->type > TYPE_STRING || wanted->type > TYPE_STRING))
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

static struct typing *key_of(struct inference *in, const struct expr *array, uint32_t index,
			     uint32_t count)
{
	const struct global *global = array->variable->global;

	return global && global->arity == count ? &global->keys[index]
						: known(in, TYPE_UNKNOWN, array->span);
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
		want_same(in, kid(e, i), key_of(in, array, i - 1, e->kids.count - 1));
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

static struct typing *infer_unknown(struct inference *in, struct expr *e)
{
	vec_each(child, &e->kids)
		infer(in, child);
	return known(in, TYPE_UNKNOWN, e->span);
}

static struct typing *infer_call(struct inference *in, struct expr *e)
{
	if (!e->callees)
		return infer_unknown(in, e);
	struct function *first = e->callees->functions.items[0];

	vec_each(f, &e->callees->functions) {
		if (!in->dead || f->reached || f->consulted)
			continue;
		f->consulted = true;
		bind_function(in->u, f);
		vec_push(in->u->arena, &in->dead->callees, f);
	}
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
	return known(in, e->print->to_string ? TYPE_STRING : TYPE_LONG, e->span);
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
		vec_each(argument, &e->kids)
			want(in, argument, runtime_parameter(e->runtime, argument_index));
		return known(in, e->type, e->span);
	case EXPR_CONSTANT:
		return known(in, e->type, e->span);
	case EXPR_WILDCARD:
	case EXPR_INVALID:
	case EXPR_PROBEWRITE:
		return known(in, TYPE_UNKNOWN, e->span);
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
			expr_is_histogram(over) ? value : key_of(in, over, i, s->loop->key_count);

		want_same(in, foreach_key(s, i), key);
		if (i < s->loop->slice_count)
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
	else if (e && s->kind == STMT_RETURN && in->routine->function)
		want_same(in, e, &in->routine->function->result);
	else if (e && (s->kind == STMT_EXPR || s->kind == STMT_DELETE || s->kind == STMT_RETURN))
		infer(in, e);
	else if (e)
		want(in, e, s->kind == STMT_TRY ? TYPE_STRING : TYPE_LONG);
	vec_each(inner, &s->body)
		infer_stmt(in, inner);
}

void infer_routine(struct unit *u, const struct routine *routine)
{
	if (routine->body)
		infer_stmt(&(struct inference){ .u = u, .routine = routine }, routine->body);
}

static bool find_defined(struct expr *e, void *found)
{
	*(bool *)found |= e->kind == EXPR_DEFINED;
	return true;
}

static void consult(struct unit *u, struct consultation *dead, const struct routine *routine,
		    const struct stmt *written)
{
	struct stmt *body = stmt_clone(u->arena, written);

	/* The branches that @defined() chooses between need not agree. */
	dead->is_quiet = false;
	if (!dead->is_all_dead)
		stmt_walk(body, find_defined, &dead->is_quiet);
	bind_stmt(u, routine->scope, body);
	infer_stmt(&(struct inference){ u, routine, dead }, body);
}

static void consult_function(struct unit *u, struct consultation *dead, struct function *f)
{
	if (f->decl->body)
		consult(u, dead, &(struct routine){ .scope = &f->scope, .function = f },
			f->decl->body);
}

/* SystemTap takes types from a branch such as `if (0)` before it drops it.  It lets a clash pass in
 * a statement with no effect, but refuses a script that has nothing else. */
void infer_from_dead_code(struct unit *u)
{
	struct consultation dead = { .diag = u->diag, .is_all_dead = !u->settings->timing };

	vec_each(h, &u->handlers)
		dead.is_all_dead &= h->body->kind == STMT_BLOCK && !h->body->body.count;
	u->diag = arena_new(u->arena, struct diagnostics);
	u->diag->arena = u->arena;
	vec_each(h, &u->handlers)
		if (span_is_users(h->probe->span))
			consult(u, &dead, &(struct routine){ .scope = &h->scope, .handler = h },
				h->probe->body);
	vec_each(f, &u->functions)
		if (span_home(f->decl->span)->origin != SOURCE_STANDARD)
			consult_function(u, &dead, f);
	for (uint32_t i = 0; i < dead.callees.count; i++)
		consult_function(u, &dead, dead.callees.items[i]);
	u->diag = dead.diag;
}
