/* In: the handlers of one probe.  Out: they are in u->handlers, bound and pruned, with no target
 * expression left.  A handler that reads the probed code's values is lowered for each of its sites.
 * Then those that differ only in literals become one, which reads them from its site: syscall.*
 * is hundreds of aliases, and mostly one C function. */
#include "translator/expand/expand.h"
#include "translator/names/names.h"
#include "translator/syntax/event.h"
#include "translator/values/values.h"

#include <string.h>

struct group {
	struct handler *handler;
	expr_list literals; /* the handler's own nodes */
};

struct outline {
	struct arena *arena;
	struct buffer shape; /* all but the literals */
	expr_list literals;
	size_t longest;	    /* a longer literal stays one, for its cut to be counted */
	bool prints_events; /* their names then go in a format */
};

static bool find_target(struct expr *e, void *found)
{
	*(bool *)found |= e->kind >= EXPR_CONTEXT && e->kind <= EXPR_MACHINE;
	return !*(bool *)found;
}

static bool has_target(struct stmt *body)
{
	bool found = false;

	stmt_walk(body, find_target, &found);
	return found;
}

static void simplify(struct unit *u, struct handler *h)
{
	fold_stmt(u, h->body);
	if (h->entry)
		fold_stmt(u, h->entry);
	prune_routine(u, &h->scope, h->body, h->entry);
	if (h->entry && !h->entry->body.count)
		h->entry = NULL;
}

static void outline_number(struct outline *o, uint64_t number)
{
	do
		buffer_add_char(&o->shape, (char)('0' + number % 64));
	while (number /= 64);
	buffer_add_char(&o->shape, ' ');
}

static void outline_text(struct outline *o, const char *text)
{
	outline_number(o, text ? strlen(text) + 1 : 0);
	buffer_add_text(&o->shape, text ? text : "");
}

/* A pattern, a histogram's bounds and a quantile must stay literals. */
static bool keeps_literals(const struct expr *e, uint32_t index)
{
	return index > 0 &&
	       (e->kind == EXPR_EXTRACT || e->kind == EXPR_HIST_LINEAR ||
		(e->kind == EXPR_BINARY && (e->op == OP_MATCH || e->op == OP_NOT_MATCH)));
}

static void outline_expr(struct outline *o, struct expr *e, bool fixed)
{
	outline_number(o,
		       (uint64_t)e->kids.count << 24 | e->kind << 16 | e->op << 8 | e->extractor);
	if (!fixed &&
	    (e->kind == EXPR_NUMBER || (e->kind == EXPR_STRING && strlen(e->text) <= o->longest))) {
		vec_push(o->arena, &o->literals, e);
		return;
	}
	outline_number(o, e->number);
	outline_text(o, e->kind == EXPR_RUNTIME ? e->runtime->symbol : e->text);
	if (e->kind == EXPR_VARIABLE)
		outline_number(o, (uintptr_t)e->variable->global);
	if (e->kind == EXPR_CALL && e->callees)
		vec_each(f, &e->callees->functions)
			outline_number(o, (uintptr_t)f);
	if (e->kind == EXPR_PRINT) {
		outline_number(o, e->print->to_string * 2 + e->print->newline);
		outline_text(o, e->print->format);
		outline_text(o, e->print->delimiter);
		outline_text(o, e->print->event);
	}
	vec_each(child, &e->kids)
		outline_expr(o, child,
			     keeps_literals(e, child_index) ||
				     (o->prints_events && !child_index && expr_is_event(e)));
}

static void outline_stmt(struct outline *o, struct stmt *s)
{
	outline_number(o, (uint64_t)s->body.count << 32 | s->exprs.count << 8 | s->kind);
	outline_number(o, (uintptr_t)s->loop);
	vec_each(e, &s->exprs)
		outline_expr(o, e, false);
	vec_each(inner, &s->body)
		outline_stmt(o, inner);
}

/* Until finish_group(), each site's constants are all the literals of its own copy. */
static void join_group(struct unit *u, struct table *groups, struct handler *h)
{
	struct outline o = { .arena = u->arena,
			     .longest = u->limits.string_size - 1,
			     .prints_events = !u->settings->recording };

	outline_number(&o, (uintptr_t)h->provider);
	outline_stmt(&o, h->body);
	if (h->entry)
		outline_stmt(&o, h->entry);
	vec_each(site, &h->sites)
		site->constants = o.literals;
	struct group *group = table_get(groups, buffer_text(&o.shape));

	if (group) {
		vec_each(site, &h->sites)
			vec_push(u->arena, &group->handler->sites, site);
	} else {
		group = arena_new(u->arena, struct group);
		*group = (struct group){ .handler = h, .literals = o.literals };
		table_put(u->arena, groups, arena_strdup(u->arena, buffer_text(&o.shape)), group);
	}
	buffer_free(&o.shape);
}

static bool varies(const struct group *group, uint32_t index)
{
	const struct expr *first = group->literals.items[index];

	vec_each(site, &group->handler->sites) {
		const struct expr *own = site->constants.items[index];

		if (own->number != first->number || !same_text(own->text, first->text))
			return true;
	}
	return false;
}

static void finish_group(struct unit *u, const struct group *group)
{
	VEC(uint32_t) varying = { 0 };

	for (uint32_t i = 0; i < group->literals.count; i++)
		if (varies(group, i))
			vec_push(u->arena, &varying, i);
	vec_each(site, &group->handler->sites) {
		expr_list constants = { 0 };

		vec_each(index, &varying)
			vec_push(u->arena, &constants,
				 expr_clone(u->arena, site->constants.items[index]));
		site->constants = constants;
	}
	vec_each(index, &varying) {
		struct expr *e = group->literals.items[index];

		*e = (struct expr){
			.kind = EXPR_CONSTANT,
			.type = e->kind == EXPR_STRING ? TYPE_STRING : TYPE_LONG,
			.span = e->span,
			.number = index_index,
		};
	}
	group->handler->id = u->handlers.count;
	vec_push(u->arena, &u->handlers, group->handler);
}

static struct handler *lower_for_site(struct unit *u, const struct handler *h, struct site *site)
{
	struct handler *copy = arena_copy(u->arena, h, sizeof(*h));

	copy->body = stmt_clone(u->arena, h->body);
	copy->sites = (site_list){ 0 };
	vec_push(u->arena, &copy->sites, site);
	bind_handler(u, copy);
	values_lower_handler(u, copy, site);
	bind_handler(u, copy);
	simplify(u, copy);
	return copy;
}

void specialise_handlers(struct unit *u, const handler_list *derived)
{
	struct table groups = { 0 };

	vec_each(h, derived) {
		u->diag->script_place = h->script_place;
		bind_handler(u, h);
		replace_constants(u, &h->scope, h->body);
		simplify(u, h);
		if (!has_target(h->body)) {
			join_group(u, &groups, h);
			continue;
		}
		vec_each(site, &h->sites)
			join_group(u, &groups, lower_for_site(u, h, site));
	}
	vec_each(entry, &groups.entries)
		finish_group(u, entry.value);
}

void specialise_function(struct unit *u, struct function *f)
{
	bind_function(u, f);
	if (!f->body)
		return;
	rebind_function(u, f); /* a caller may have had it lowered already, to learn its type */
	fold_stmt(u, f->body);
	prune_routine(u, &f->scope, f->body, NULL);
	if (!has_target(f->body))
		return;
	values_lower_function(u, f);
	rebind_function(u, f);
	fold_stmt(u, f->body);
	prune_routine(u, &f->scope, f->body, NULL);
}
