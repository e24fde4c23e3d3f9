/* In: effects.  Out: each global has its way of being shared, and each handler its locks, such
 * that a handler is atomic to the script's author and a hot one touches little but its own CPU. */
#include "translator/analysis/analysis.h"
#include "translator/analysis/effects.h"
#include "translator/analysis/keys.h"
#include "translator/names/uses.h"
#include "translator/providers/provider.h"

/* With fewer rows, the oldest of one shard could be among the newest of the array. */
#define LEAST_WRAPPING_SHARDED 1024

#define CHANGES (USE_CHANGE | USE_SORT)

struct demand {
	unsigned hot_use, cold_use;
	bool hot_needs_many_keys;
};

struct planning {
	struct unit *u;
	struct demand *demands; /* by the globals' ids */
	struct early_writes *early_writes;
	bool events_print; /* some hot handler prints while it holds its share of the script's lock
			    */
};

struct lock_search {
	struct unit *u;
	enum lock_stage stage;
};

static void need(struct lock_search *search, enum lock_stage stage)
{
	if (search->stage < stage)
		search->stage = stage;
}

static void need_for(struct lock_search *search, const struct global *global)
{
	if (global && global->sharing != SHARING_CONSTANT)
		need(search, global->is_cold ? STAGE_COLD : STAGE_ALL);
}

static void find_shared_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
			    unsigned use)
{
	(void)keys, (void)use;
	need_for(walk->data, name->variable->global);
}

/* A record is timed when it is written, so writing it under the locks keeps the output in order. */
static bool find_locked_effect(struct expr *e, void *data)
{
	struct lock_search *search = data;

	if ((e->kind == EXPR_PRINT && !e->print->to_string) ||
	    (e->kind == EXPR_RUNTIME && (e->runtime->marks & MARK_PRINTS)))
		need(search, STAGE_ALL);
	if (e->kind != EXPR_CALL)
		return search->stage < STAGE_ALL;
	vec_each(f, &e->callees->functions) {
		if (f->effects->marks & MARK_PRINTS)
			need(search, STAGE_ALL);
		for (uint32_t i = 0; search->stage < STAGE_ALL && i < f->effects->accesses.count;
		     i++)
			need_for(search, f->effects->accesses.items[i].global);
	}
	return search->stage < STAGE_ALL;
}

enum lock_stage expr_needs_locks(struct unit *u, struct expr *e)
{
	struct lock_search search = { .u = u };

	uses_of_expr(&(struct use_walk){ find_shared_use, u, &search }, e, true);
	expr_walk(e, find_locked_effect, &search);
	return search.stage;
}

enum lock_stage stmt_needs_locks(struct unit *u, struct stmt *s)
{
	struct lock_search search = { .u = u };

	vec_each(e, &s->exprs)
		need(&search, expr_needs_locks(u, e));
	for (uint32_t i = 0; search.stage < STAGE_ALL && i < s->body.count; i++)
		need(&search, stmt_needs_locks(u, s->body.items[i]));
	return search.stage;
}

static void note_demand(struct planning *p, enum phase phase, struct stmt *body,
			struct effects *effects)
{
	(void)body;
	vec_each(access, &effects->accesses) {
		struct demand *demand = &p->demands[access.global->variable.id];

		if (phase != PHASE_COLD) {
			demand->hot_use |= access.use;
			continue;
		}
		demand->cold_use |= access.use;
		access.global->fills_in_report |=
			effects->unbounded && (access.use & (USE_WRITE | USE_ADD));
	}
}

static void note_keys(struct planning *p, enum phase phase, struct stmt *body,
		      struct effects *effects)
{
	if (phase == PHASE_COLD)
		return;
	count_early_writes(p->u, p->early_writes, body);
	vec_each(access, &effects->accesses)
		p->demands[access.global->variable.id].hot_needs_many_keys |=
			!access.keys || first_late_key(p->early_writes, body, access.keys);
}

/* A shard drops its own oldest row, and only an array with a size promises the oldest of all. */
static bool can_shard(const struct global *global)
{
	return global->arity &&
	       (!global->decl->wraps || global->grows ||
		(global->decl->is_relaxed && global->capacity >= LEAST_WRAPPING_SHARDED));
}

/* Whether the lock of one shard, for one step, is too little.  A statistic is read in several. */
static bool outlasts_row_lock(const struct global *global, unsigned use)
{
	return (use & USE_WHOLE) ||
	       (global->variable.value.type == TYPE_STATISTIC && (use & USE_READ));
}

static enum sharing choose(const struct planning *p, struct global *global)
{
	const struct demand *demand = &p->demands[global->variable.id];

	if (p->u->settings->unoptimised || !demand->hot_use)
		return SHARING_LOCKED;
	if (!(demand->hot_use & CHANGES))
		return SHARING_READ_MOSTLY;
	if (demand->hot_use == USE_ADD && !global->decl->wraps && !global->is_named_in_c)
		return SHARING_SPLIT;
	if (!can_shard(global))
		return SHARING_LOCKED;
	global->locks_each_use =
		global->decl->is_relaxed && !outlasts_row_lock(global, demand->hot_use) &&
		(demand->hot_needs_many_keys ||
		 (demand->cold_use && !outlasts_row_lock(global, demand->cold_use)));
	return global->locks_each_use || !demand->hot_needs_many_keys ? SHARING_SHARDED
								      : SHARING_LOCKED;
}

/* Whether this use of a global needs every other handler stopped. */
static bool takes_whole(enum phase phase, const struct access *access)
{
	switch (access->global->sharing) {
	case SHARING_READ_MOSTLY:
		return access->use & CHANGES;
	case SHARING_SPLIT:
		return access->use != USE_ADD;
	case SHARING_SHARDED:
		return phase != PHASE_HOT && (!access->global->locks_each_use ||
					      outlasts_row_lock(access->global, access->use));
	case SHARING_CONSTANT:
	case SHARING_LOCKED:
		break;
	}
	return false;
}

static void note_takers(struct planning *p, enum phase phase, struct stmt *body,
			struct effects *effects)
{
	(void)p, (void)body;
	vec_each(access, &effects->accesses) {
		if (!takes_whole(phase, &access))
			continue;
		access.global->taken_whole = true;
		effects->script_lock = SCRIPT_LOCK_ALL;
	}
}

static void plan_locks(struct planning *p, enum phase phase, struct stmt *body,
		       struct effects *effects)
{
	(void)body;
	vec_each(access, &effects->accesses) {
		enum sharing sharing = access.global->sharing;

		if (access.global->taken_whole && effects->script_lock == SCRIPT_LOCK_NONE)
			effects->script_lock = SCRIPT_LOCK_OWN_SHARE;
		if (sharing == SHARING_LOCKED)
			access.keys = NULL;
		if (sharing == SHARING_LOCKED ||
		    (sharing == SHARING_SHARDED && phase == PHASE_HOT &&
		     !access.global->locks_each_use))
			vec_push(p->u->arena, &effects->locks, access);
	}
}

static void note_printing(struct planning *p, enum phase phase, struct stmt *body,
			  struct effects *effects)
{
	(void)body;
	p->events_print |= phase == PHASE_HOT && effects->script_lock == SCRIPT_LOCK_OWN_SHARE &&
			   (effects->marks & MARK_PRINTS);
}

/* An array with a size has room for each key only once.  What a handler adds after it has let the
 * CPUs go belongs to the next report, so it could not read that back. */
static enum obstacle obstacle_of(const struct planning *p, const struct effects *effects,
				 const struct access *access)
{
	const struct global *global = access->global;

	if (global->sharing != SHARING_SPLIT)
		return global->sharing == SHARING_SHARDED ? OBSTACLE_SHARDED : OBSTACLE_CHANGES;
	if (global->arity && !global->grows)
		return OBSTACLE_SIZED;
	if (access->use & USE_ADD)
		return OBSTACLE_ADDS;
	return p->events_print && (effects->marks & MARK_PRINTS) ? OBSTACLE_ORDER : OBSTACLE_NONE;
}

/* After a hand-over each key is new to hot handlers, which is not worth it to read a few rows. */
static void choose_handed_arrays(struct planning *p, enum phase phase, struct stmt *body,
				 struct effects *effects)
{
	bool is_long = effects->unbounded;

	(void)body;
	vec_each(access, &effects->accesses) {
		if (!takes_whole(phase, &access) || effects->obstacle)
			continue;
		effects->obstacle = obstacle_of(p, effects, &access);
		effects->stops_for = access.global;
		is_long |= access.global->arity && (access.use & USE_WHOLE);
	}
	vec_each(access, &effects->accesses)
		access.global->is_handed_over |=
			is_long && !effects->obstacle && takes_whole(phase, &access);
}

static void choose_hand_overs(struct planning *p, enum phase phase, struct stmt *body,
			      struct effects *effects)
{
	(void)p, (void)body;
	vec_each(access, &effects->accesses) {
		if (effects->obstacle || !takes_whole(phase, &access) || !access.global->arity ||
		    access.global->is_handed_over)
			continue;
		effects->obstacle = OBSTACLE_BRIEF;
		effects->stops_for = access.global;
	}
	if (effects->script_lock != SCRIPT_LOCK_ALL || effects->obstacle)
		return;
	effects->script_lock = SCRIPT_LOCK_HAND_OVER;
	vec_each(access, &effects->accesses)
		access.global->is_handed_over |= takes_whole(phase, &access);
}

/* What takes a time that grows with rows or CPUs is timed at each hit, for the overload guard. */
static void note_long_work(struct planning *p, enum phase phase, struct stmt *body,
			   struct effects *effects)
{
	(void)p, (void)phase, (void)body;
	if (effects->script_lock >= SCRIPT_LOCK_HAND_OVER)
		effects->marks |= MARK_SLOW;
	vec_each(access, &effects->accesses) {
		if (!access.global->arity || !(access.use & USE_WHOLE))
			continue;
		effects->marks |= MARK_SLOW;
		effects->goes_through_arrays |= access.global->grows && effects->unbounded;
	}
}

/* Over the handlers that can run beside others. */
static void each_rival(struct planning *p,
		       void (*visit)(struct planning *p, enum phase phase, struct stmt *body,
				     struct effects *effects))
{
	vec_each(h, &p->u->handlers) {
		if (h->provider->phase == PHASE_ALONE)
			continue;
		visit(p, h->provider->phase, h->body, h->effects);
		if (h->entry)
			visit(p, h->provider->phase, h->entry, h->entry_effects);
	}
}

void choose_sharing(struct unit *u)
{
	struct planning p = {
		.u = u,
		.demands = arena_array(u->arena, struct demand, u->next_id),
		.early_writes = arena_array(u->arena, struct early_writes, u->next_id),
	};

	each_rival(&p, note_demand);

	/* Until it is known better, any that changes may be what a handler takes its locks for. */
	vec_each(global, &u->globals) {
		const struct demand *demand = &p.demands[global->variable.id];

		global->sharing = (demand->hot_use | demand->cold_use) & CHANGES ? SHARING_LOCKED
										 : SHARING_CONSTANT;
		global->is_cold = !demand->hot_use;
	}
	each_rival(&p, note_keys);
	vec_each(global, &u->globals)
		if (global->sharing != SHARING_CONSTANT)
			global->sharing = choose(&p, global);
	each_rival(&p, note_takers);
	each_rival(&p, plan_locks);
	each_rival(&p, note_printing);
	each_rival(&p, choose_handed_arrays);
	each_rival(&p, choose_hand_overs);
	each_rival(&p, note_long_work);
	if (u->settings->timing)
		explain_contention(u, p.early_writes);
	vec_each(h, &u->handlers)
		h->effects->goes_through_arrays |= h->provider->phase == PHASE_ALONE;
}
