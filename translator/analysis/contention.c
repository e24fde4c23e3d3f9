/* In: how each global is shared.  Out, under -t: a note for each global whose lock all CPUs share,
 * and for each handler that stops them all, at the use that is the cause. */
#include "translator/analysis/analysis.h"
#include "translator/analysis/effects.h"
#include "translator/analysis/keys.h"
#include "translator/names/uses.h"
#include "translator/providers/provider.h"

#include <string.h>

#define RELAX "; if each use need be atomic only by itself, declare it '@relaxed global'"

/* The search of one body, with all that it calls, for a use of one global. */
struct search {
	struct unit *u;
	const struct global *global;
	const char *(*judge)(struct search *s, const struct expr *keys, unsigned use);
	unsigned wanted; /* for has_use() */
	const struct stmt *body;
	const struct expr *first_keys;
	struct table *seen; /* functions */
	uint32_t depth;	    /* of calls */
	const struct early_writes *early_writes;

	const char *cause; /* NULL until it is found */
	struct span span;
};

static void judge_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		      unsigned use)
{
	struct search *s = walk->data;

	if (s->cause || name->variable->global != s->global)
		return;
	s->cause = s->judge(s, keys, use);
	s->span = keys ? keys->span : name->span;
}

static bool search_callees(struct expr *e, void *data);

static void search_body(struct search *s, struct stmt *body)
{
	uses_of_stmt(&(struct use_walk){ judge_use, s->u, s }, body);
	stmt_walk(body, search_callees, s);
}

static bool search_callees(struct expr *e, void *data)
{
	struct search *s = data;

	if (s->cause || e->kind != EXPR_CALL || !e->callees)
		return !s->cause;
	vec_each(f, &e->callees->functions) {
		const char *key = arena_printf(s->u->arena, "%u", f->id);

		if (!f->effects->accesses.count || table_get(s->seen, key))
			continue;
		table_put(s->u->arena, s->seen, key, f);
		s->depth++;
		if (f->body)
			search_body(s, f->body);
		else if (f->decl->embedded)
			uses_of_embedded(&(struct use_walk){ judge_use, s->u, s },
					 f->decl->embedded);
		s->depth--;
	}

	/* The script's own call says more than the inside of a tapset. */
	if (s->cause && !span_in_script(&s->span) && span_in_script(&e->span))
		s->span = e->span;
	return !s->cause;
}

static void search_from(struct search *s, struct stmt *body)
{
	if (!body || s->cause)
		return;
	s->body = body;
	s->first_keys = NULL;
	s->seen = arena_new(s->u->arena, struct table);
	search_body(s, body);
}

static const char *has_use(struct search *s, const struct expr *keys, unsigned use)
{
	(void)keys;
	return use & s->wanted ? "" : NULL;
}

static const char *has_many_keys(struct search *s, const struct expr *keys, unsigned use)
{
	if (!keys || (use & USE_WHOLE))
		return NULL;
	s->first_keys = s->first_keys ?: keys;
	if (s->depth && !keys_hold_throughout(keys))
		return "a function uses it with keys of its own" RELAX;
	if (!same_keys(s->first_keys, keys))
		return "one handler uses it with different keys" RELAX;
	if (!s->depth && first_late_key(s->early_writes, s->body, keys))
		return "this key is not known before the handler first uses a global or prints; "
		       "put it in a local that is set only before then";
	return NULL;
}

static bool search_hot_handlers(struct search *s)
{
	vec_each(h, &s->u->handlers) {
		if (h->provider->phase != PHASE_HOT)
			continue;
		search_from(s, h->entry);
		search_from(s, h->body);
	}
	return s->cause;
}

static bool find_hot_use(struct search *s, unsigned use, const char *cause)
{
	s->judge = has_use;
	s->wanted = use;
	if (search_hot_handlers(s))
		s->cause = cause;
	return s->cause;
}

static void find_cause_of_lock(struct search *s)
{
	const struct global *global = s->global;
	const struct global_decl *decl = global->decl;

	if (s->u->settings->unoptimised && find_hot_use(s, ~0U, "-u was given"))
		return;
	if (!global->arity) {
		if (!find_hot_use(s, USE_WRITE | USE_CLEAR,
				  "this does more than add to it; keep such a value in an array, "
				  "by cpu() or tid()"))
			find_hot_use(s, USE_READ,
				     "this reads it while events add to it; read it only in a "
				     "timer or at the end");
	} else if (!find_hot_use(s, USE_WHOLE, "this uses more than one row of it at once") &&
		   !(decl->wraps && !global->grows && !decl->is_relaxed &&
		     find_hot_use(s, USE_WRITE | USE_ADD,
				  "this may have to drop the oldest of all its rows; give it no "
				  "size, or declare it '@relaxed global'")) &&
		   !(decl->is_relaxed && global->variable.value.type == TYPE_STATISTIC &&
		     find_hot_use(s, USE_READ, "this reads a statistic in it")) &&
		   !(decl->is_relaxed &&
		     find_hot_use(s, USE_WRITE | USE_ADD,
				  "this may have to drop its oldest row; give it 1024 or more"))) {
		s->judge = has_many_keys;
		search_hot_handlers(s);
	}
	if (!s->cause)
		find_hot_use(s, ~0U, "of how this uses it");
}

/* A note is hidden with the warning before it, and with the inside of a standard tapset. */
static void remark(struct unit *u, struct span span, const char *text)
{
	const struct span *own = span_in_script(&span);

	u->diag->hiding = false;
	diag(u->diag, DIAG_NOTE, own ? *own : (struct span){ 0 }, "%s", text);
}

static const char *const obstacles[] = {
	[OBSTACLE_BRIEF] = "it reads elements of '%s' with no loop, which is soon done",
	[OBSTACLE_CHANGES] = "it changes '%s', which events read",
	[OBSTACLE_SHARDED] = "it uses '%s', which events do more than add to",
	[OBSTACLE_SIZED] = "'%s' has a size; give it none",
	[OBSTACLE_ADDS] = "it both adds to '%s' and uses it in other ways",
	[OBSTACLE_ORDER] = "it prints and uses '%s', and must keep its place in the output",
};

static void explain_stop(struct unit *u, const struct handler *h)
{
	const struct effects *effects = h->effects;
	struct search s = { .u = u, .global = effects->stops_for, .judge = has_use };
	const char *form = obstacles[effects->obstacle], *name = strstr(form, "%s");

	s.wanted = effects->obstacle == OBSTACLE_CHANGES   ? USE_CHANGE | USE_SORT
		   : effects->obstacle == OBSTACLE_SHARDED ? ~0U
							   : ~(unsigned)USE_ADD;
	search_from(&s, h->body);
	remark(u, s.span,
	       arena_printf(u->arena, "probe %s holds up all CPUs until it ends, because %.*s%s%s",
			    h->sites.items[0]->name, (int)(name - form), form, s.global->decl->name,
			    name + 2));
}

void explain_contention(struct unit *u, const struct early_writes *early_writes)
{
	vec_each(global, &u->globals) {
		struct search s = { .u = u, .global = global, .early_writes = early_writes };

		if (global->sharing != SHARING_LOCKED || global->is_cold)
			continue;
		find_cause_of_lock(&s);
		remark(u, s.span,
		       arena_printf(u->arena, "all CPUs share one lock for '%s', because %s",
				    global->decl->name, s.cause));
	}
	vec_each(h, &u->handlers)
		if (h->effects->script_lock == SCRIPT_LOCK_ALL)
			explain_stop(u, h);
}
