/* In: typed code.  Out: each function and handler has its effects, and u->functions has callees
 * before their callers.  A loop that changes the array it walks has been reported. */
#include "translator/analysis/effects.h"

#include "translator/analysis/analysis.h"
#include "translator/analysis/keys.h"
#include "translator/names/uses.h"

#include <stdlib.h>

enum {
	LONGEST_CALL_CHAIN = 1000
};

#define MOST_STATEMENTS (INT64_C(1) << 50)
#define INHERITED_MARKS (MARK_PRINTS | MARK_REGISTERS | MARK_NAMES | MARK_SLOW | MARK_USER)

struct gathering {
	struct unit *u;
	struct effects *effects;
	VEC(const struct effects *) callees;
};

bool stmt_is_charged(const struct stmt *s)
{
	const struct source *home = span_home(s->span);

	return s->kind != STMT_BLOCK && home && home->origin != SOURCE_STANDARD;
}

bool same_expr(const struct expr *a, const struct expr *b)
{
	if (a->kind != b->kind || a->op != b->op || a->number != b->number ||
	    a->kids.count != b->kids.count || !same_text(a->text, b->text) ||
	    (a->kind == EXPR_VARIABLE && a->variable != b->variable) ||
	    (a->kind == EXPR_CALL && a->callees && b->callees &&
	     a->callees->functions.items[0] != b->callees->functions.items[0]) ||
	    (a->kind == EXPR_RUNTIME && a->runtime->row != b->runtime->row))
		return false;
	vec_each(child, &a->kids)
		if (!same_expr(child, kid(b, child_index)))
			return false;
	return true;
}

static void gather_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		       unsigned use)
{
	struct gathering *g = walk->data;

	if (name->variable->global)
		vec_push(g->u->arena, &g->effects->accesses,
			 ((struct access){ name->variable->global, use,
					   use & USE_WHOLE ? NULL : keys }));
}

static void note_named_in_c(struct use_walk *walk, struct expr *name, const struct expr *keys,
			    unsigned use)
{
	(void)walk, (void)keys, (void)use;
	name->variable->global->is_named_in_c = true;
}

static void gather_embedded(struct gathering *g, const struct expr *code)
{
	g->effects->marks |= INHERITED_MARKS;
	uses_of_embedded(&(struct use_walk){ note_named_in_c, g->u, g }, code);
}

static void gather_callee(struct gathering *g, struct effects *callee)
{
	struct effects *effects = g->effects;

	if (callee == effects) {
		effects->recursive = effects->unbounded = true;
		return;
	}
	effects->marks |= callee->marks;
	effects->unbounded |= callee->unbounded;
	effects->catches |= callee->catches;
	if (effects->statements < MOST_STATEMENTS)
		effects->statements += callee->statements;
	if (effects->height <= callee->height)
		effects->height = callee->height + 1;
	if (callee->last_caller != effects)
		vec_push(g->u->arena, &g->callees, callee);
	callee->last_caller = effects;
}

static bool gather_expr(struct expr *e, void *data)
{
	struct gathering *g = data;

	if (e->kind == EXPR_CALL && e->callees)
		vec_each(f, &e->callees->functions)
			gather_callee(g, f->effects);
	if (e->kind == EXPR_RUNTIME)
		g->effects->marks |= e->runtime->marks & INHERITED_MARKS;
	if (e->kind == EXPR_EMBEDDED)
		gather_embedded(g, e);
	if (e->kind == EXPR_PRINT && !e->print->to_string)
		g->effects->marks |= MARK_PRINTS;
	if (e->kind == EXPR_BINARY && (e->op == OP_MATCH || e->op == OP_NOT_MATCH))
		g->effects->marks |= MARK_SLOW;
	if (expr_has_wildcard(e))
		g->effects->unbounded = true;
	return true;
}

static void gather_stmts(struct effects *effects, const struct stmt *s)
{
	effects->statements += stmt_is_charged(s);
	effects->unbounded |= s->kind == STMT_LOOP || s->kind == STMT_FOREACH;
	effects->catches |= s->kind == STMT_TRY;
	vec_each(inner, &s->body)
		gather_stmts(effects, inner);
}

static void gather_body(struct gathering *g, struct stmt *body)
{
	gather_stmts(g->effects, body);
	stmt_walk(body, gather_expr, g);
	uses_of_stmt(&(struct use_walk){ gather_use, g->u, g }, body);
}

static int by_global(const void *a, const void *b)
{
	uint32_t left = ((const struct access *)a)->global->variable.id;
	uint32_t right = ((const struct access *)b)->global->variable.id;

	return (left > right) - (left < right);
}

/* Takes in the callees' accesses, and leaves one for each global. */
static void finish(struct gathering *g)
{
	struct effects *effects = g->effects;
	uint32_t kept = 0;

	vec_each(callee, &g->callees) {
		vec_each(access, &callee->accesses) {
			if (!keys_hold_throughout(access.keys))
				access.keys = NULL;
			vec_push(g->u->arena, &effects->accesses, access);
		}
	}
	if (effects->accesses.count)
		qsort(effects->accesses.items, effects->accesses.count, sizeof(struct access),
		      by_global);
	vec_each(access, &effects->accesses) {
		struct access *last = kept ? &effects->accesses.items[kept - 1] : NULL;

		effects->writes_globals |= (access.use & USE_CHANGE) != 0;
		if (!last || last->global != access.global) {
			effects->accesses.items[kept++] = access;
			continue;
		}
		last->use |= access.use;
		last->keys = same_keys(last->keys, access.keys) ? last->keys : NULL;
	}
	effects->accesses.count = kept;
}

static struct effects *effects_of_body(struct unit *u, struct stmt *body)
{
	struct gathering g = { .u = u, .effects = arena_new(u->arena, struct effects) };

	gather_body(&g, body);
	finish(&g);
	return g.effects;
}

/* Tarjan's search for the groups of functions that call each other.  A group shares its effects. */
struct search {
	struct unit *u;
	VEC(struct function *) stack;
	VEC(struct function *) done;
	bool too_deep;
};

static void finish_group(struct search *s, uint32_t first)
{
	struct gathering g = { .u = s->u, .effects = arena_new(s->u->arena, struct effects) };

	for (uint32_t i = first; i < s->stack.count; i++)
		s->stack.items[i]->effects = g.effects;
	for (uint32_t i = first; i < s->stack.count; i++) {
		struct function *f = s->stack.items[i];

		if (f->body) {
			gather_body(&g, f->body);
		} else if (f->decl->runtime) {
			g.effects->marks |= f->decl->runtime->marks & INHERITED_MARKS;
		} else {
			gather_embedded(&g, f->decl->embedded);
			uses_of_embedded(&(struct use_walk){ gather_use, s->u, &g },
					 f->decl->embedded);
		}
		f->id = s->done.count;
		vec_push(s->u->arena, &s->done, f);
	}
	s->stack.count = first;
	finish(&g);
}

struct callee_list {
	struct arena *arena;
	VEC(struct function *) functions;
};

static bool list_callees(struct expr *e, void *data)
{
	struct callee_list *list = data;

	if (e->kind == EXPR_CALL && e->callees)
		vec_each(f, &e->callees->functions)
			vec_push(list->arena, &list->functions, f);
	return true;
}

/* While a function is on the stack, its id is its place there, from 1.  Returns the lowest such
 * place that it leads back to. */
static uint32_t search_from(struct search *s, struct function *f, uint32_t depth)
{
	struct callee_list callees = { .arena = s->u->arena };

	if (f->effects || f->id || s->too_deep)
		return f->effects ? UINT32_MAX : f->id;
	if (depth > LONGEST_CALL_CHAIN) {
		diag(s->u->diag, DIAG_ERROR, f->decl->span,
		     "calls lead here through more than %d functions, which no kernel stack can "
		     "hold",
		     LONGEST_CALL_CHAIN);
		s->too_deep = true;
		return UINT32_MAX;
	}
	vec_push(s->u->arena, &s->stack, f);
	uint32_t lowest = f->id = s->stack.count;

	if (f->body)
		stmt_walk(f->body, list_callees, &callees);
	vec_each(callee, &callees.functions) {
		uint32_t reaches = search_from(s, callee, depth + 1);

		lowest = reaches < lowest ? reaches : lowest;
	}
	if (lowest < f->id || s->too_deep)
		return lowest;
	finish_group(s, f->id - 1);
	return UINT32_MAX;
}

struct walked {
	struct unit *u;
	const struct expr *array;
};

static void report_change(const struct walked *w, struct span span, const char *how)
{
	diag(w->u->diag, DIAG_ERROR, span,
	     "'%s' is modified%s during a foreach over it; note the keys in another array, and "
	     "change it after the loop",
	     w->array->text, how);
	diag(w->u->diag, DIAG_NOTE, w->array->span, "the loop is here");
}

static void find_change(struct use_walk *walk, struct expr *name, const struct expr *keys,
			unsigned use)
{
	const struct walked *w = walk->data;

	(void)keys;
	if (name->variable == w->array->variable && (use & (USE_WRITE | USE_ADD)))
		report_change(w, name->span, "");
}

static bool find_changing_call(struct expr *e, void *data)
{
	const struct walked *w = data;
	const struct access wanted = { .global = w->array->variable->global };

	if (e->kind != EXPR_CALL || !e->callees)
		return true;
	vec_each(f, &e->callees->functions) {
		if (!f->effects->accesses.count)
			continue;
		const struct access *access =
			bsearch(&wanted, f->effects->accesses.items, f->effects->accesses.count,
				sizeof(wanted), by_global);

		if (access && (access->use & (USE_WRITE | USE_ADD)))
			report_change(w, e->span, " by this call");
	}
	return true;
}

/* Emptying the array is allowed, and ends the loop. */
static void check_loops(struct unit *u, struct stmt *s)
{
	struct walked w = { u, s->kind == STMT_FOREACH ? lvalue_name(s->exprs.items[0]) : NULL };

	if (w.array && w.array->variable->global) {
		uses_of_stmt(&(struct use_walk){ find_change, u, &w }, s->body.items[0]);
		stmt_walk(s->body.items[0], find_changing_call, &w);
	}
	vec_each(inner, &s->body)
		check_loops(u, inner);
}

static void check_routine(struct unit *u, const struct routine *routine)
{
	if (routine->body)
		check_loops(u, routine->body);
}

void find_effects(struct unit *u)
{
	struct search s = { .u = u };

	vec_each(f, &u->functions)
		search_from(&s, f, 0);
	if (s.too_deep)
		return;
	vec_each(f, &s.done)
		u->functions.items[f_index] = f;
	vec_each(h, &u->handlers) {
		h->effects = effects_of_body(u, h->body);
		h->entry_effects = h->entry ? effects_of_body(u, h->entry) : NULL;
	}
	each_routine(u, check_routine);
}
