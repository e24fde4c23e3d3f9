/* In: all that the script reaches.  Out: the same, without the books that a standard tapset keeps
 * for other scripts.  Its private globals that nothing reads are gone, and so are the arguments,
 * the functions and the probes that only served them. */
#include "translator/expand/expand.h"
#include "translator/names/uses.h"

struct sweep {
	struct unit *u;
	bool *is_needed; /* by the globals' ids */
	bool changed;
};

static bool is_standard(struct span span)
{
	return span_home(span) && span_home(span)->origin == SOURCE_STANDARD;
}

static bool is_tapsets_own(const struct global *global)
{
	return global->decl->is_private && global->source->origin == SOURCE_STANDARD &&
	       !global->is_assigned;
}

/* The place that a statement changes, if that is all that it does and the place is a tapset's own.
 */
static struct expr *private_place(const struct stmt *s)
{
	struct expr *place = s->kind == STMT_DELETE ? s->exprs.items[0] : NULL;

	if (s->kind == STMT_EXPR && expr_modifies(s->exprs.items[0]))
		place = kid(s->exprs.items[0], 0);
	const struct expr *name = place ? lvalue_name(place) : NULL;
	const struct global *global = name ? name->variable->global : NULL;

	return global && is_tapsets_own(global) && !expr_has_wildcard(place) ? place : NULL;
}

/* The keys and the value of such a statement, as statements. */
static struct stmt *operands_of(struct arena *arena, const struct stmt *s, const struct expr *place)
{
	struct stmt *block = stmt_new(arena, STMT_BLOCK, s->span);

	for (uint32_t i = 1; i < place->kids.count; i++)
		vec_push(arena, &block->body, stmt_of_expr(arena, kid(place, i)));
	if (s->exprs.items[0]->kind == EXPR_ASSIGN)
		vec_push(arena, &block->body, stmt_of_expr(arena, kid(s->exprs.items[0], 1)));
	return block;
}

static void note_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		     unsigned use)
{
	(void)keys, (void)use;
	if (name->variable->global)
		((struct sweep *)walk->data)->is_needed[name->variable->id] = true;
}

static void note_needs(struct sweep *w, struct stmt *s)
{
	struct use_walk uses = { note_use, w->u, w };
	const struct expr *place = private_place(s);

	if (place) {
		uses_of_stmt(&uses, operands_of(w->u->arena, s, place));
		return;
	}
	uses_of_head(&uses, s);
	vec_each(inner, &s->body)
		note_needs(w, inner);
}

static bool note_call(struct expr *e, void *unit)
{
	struct unit *u = unit;

	if (e->kind != EXPR_CALL || !e->callees)
		return true;
	vec_each(f, &e->callees->functions) {
		if (!f->reached)
			vec_push(u->arena, &u->functions, f);
		f->reached = true;
	}
	return true;
}

static void note_body(struct sweep *w, struct stmt *body)
{
	if (!body)
		return;
	note_needs(w, body);
	stmt_walk(body, note_call, w->u);
}

/* Lists afresh the functions that are still called, in the order that they had. */
static void find_needs(struct sweep *w)
{
	struct unit *u = w->u;
	typeof(u->functions) before = u->functions;

	w->is_needed = arena_array(u->arena, bool, u->next_id);
	u->functions = (typeof(u->functions)){ 0 };
	vec_each(f, &before) {
		f->reached = false;
		f->purity = PURITY_UNKNOWN;
	}
	vec_each(h, &u->handlers) {
		note_body(w, h->entry);
		note_body(w, h->body);
	}
	vec_each(f, &u->functions) {
		note_body(w, f->body);
		if (f->decl->embedded)
			uses_of_embedded(&(struct use_walk){ note_use, u, w }, f->decl->embedded);
	}
	u->functions.count = 0;
	vec_each(f, &before)
		if (f->reached)
			vec_push(u->arena, &u->functions, f);
}

static void drop_stores(struct sweep *w, struct stmt *s)
{
	struct expr *place = private_place(s);

	if (place && !w->is_needed[lvalue_name(place)->variable->id]) {
		*s = *operands_of(w->u->arena, s, place);
		w->changed = true;
	}
	vec_each(inner, &s->body)
		drop_stores(w, inner);
}

static bool drop_arguments(struct expr *e, void *data)
{
	struct sweep *w = data;
	const struct function *f =
		e->kind == EXPR_CALL && e->callees && e->callees->functions.count == 1
			? e->callees->functions.items[0]
			: NULL;

	if (!f || !f->body || !is_standard(e->span))
		return true;
	vec_each(argument, &e->kids) {
		enum type type = f->decl->parameters.items[argument_index].type;

		if (f->scope.variables.items[argument_index]->reads || type == TYPE_UNKNOWN ||
		    argument->kind == EXPR_NUMBER || argument->kind == EXPR_STRING ||
		    !expr_is_pure(w->u, argument))
			continue;
		*argument = type == TYPE_STRING ? *expr_string(w->u->arena, argument->span, "")
						: *expr_number(w->u->arena, argument->span, 0);
		w->changed = true;
	}
	return true;
}

static void drop_from(struct sweep *w, struct scope *scope, struct stmt *body, struct stmt *entry)
{
	drop_stores(w, body);
	if (entry)
		drop_stores(w, entry);
	stmt_walk(body, drop_arguments, w);
	w->changed |= prune_routine(w->u, scope, body, entry);
}

static bool keeps_books(const struct handler *h)
{
	return h->probe && is_standard(h->probe->span);
}

static void drop_unneeded(struct sweep *w)
{
	struct unit *u = w->u;
	uint32_t kept = 0;

	vec_each(f, &u->functions)
		if (f->body && is_standard(f->decl->span))
			drop_from(w, &f->scope, f->body, NULL);
	vec_each(h, &u->handlers) {
		drop_from(w, &h->scope, h->body, h->entry);
		if (h->entry && !h->entry->body.count)
			h->entry = NULL;
		if (keeps_books(h) && stmt_is_pure(u, h->body) &&
		    (!h->entry || stmt_is_pure(u, h->entry))) {
			w->changed = true;
			continue;
		}
		h->id = kept;
		u->handlers.items[kept++] = h;
	}
	u->handlers.count = kept;
}

void drop_unread_globals(struct unit *u)
{
	struct sweep w = { .u = u };
	uint32_t kept = 0;

	vec_each(global, &u->globals)
		w.changed |= is_tapsets_own(global);
	if (!w.changed)
		return;
	for (find_needs(&w); w.changed; find_needs(&w)) {
		w.changed = false;
		drop_unneeded(&w);
	}
	vec_each(global, &u->globals)
		if (!is_tapsets_own(global) || w.is_needed[global->variable.id])
			u->globals.items[kept++] = global;
	u->globals.count = kept;
}
