/* What surrounds the statements of a handler or a function: its locals, its limits and its way out.
 */
#include "runtime/include/stp_checks.h"
#include "runtime/include/stp_saved.h"
#include "translator/lower/lowerer.h"

/* The stack is checked at every so many levels of a long chain of calls. */
enum {
	CALLS_BETWEEN_CHECKS = 4
};

static struct ir_routine *new_routine(struct lowerer *l, enum ir_routine_kind kind,
				      const char *title)
{
	struct ir_routine *routine = arena_new(l->arena, struct ir_routine);

	*routine = (struct ir_routine){ .kind = kind,
					.number = l->program->routines.count,
					.title = title };
	vec_push(l->arena, &l->program->routines, routine);
	return routine;
}

static void give_register(struct lowerer *l, const struct variable *v)
{
	struct ir_register *reg =
		new_register(l, v->value.type == TYPE_STRING ? IR_STRING : IR_LONG);

	reg->name = v->name;
	home_of(l, v)->reg = reg;
}

static void start_routine(struct lowerer *l, struct routine_state state)
{
	l->r = state;
	l->r.block = &state.routine->body;
	l->r.on_error = l->r.done = new_label(l, "done");
	l->r.checks_every_count = state.effects->statements > l->u->limits.actions;
}

static void start_locals(struct lowerer *l, const struct scope *scope)
{
	vec_each(v, &scope->variables) {
		struct home *home = home_of(l, v);

		if (v->storage == STORAGE_LOCAL && (v->reads || v->writes)) {
			give_register(l, v);
			set_register(l, home->reg, empty_value(home->reg->type));
		}
		if (v->storage != STORAGE_SAVED && v->value.type == TYPE_STRING && v->writes) {
			home->slot = l->r.slots;
			take_room(l, 1);
		}
	}
}

static void check_depth(struct lowerer *l, struct span span)
{
	uint32_t height = l->r.effects->height;

	if (height >= 2 * CALLS_BETWEEN_CHECKS && height % CALLS_BETWEEN_CHECKS == 0)
		need_stack(l, 0, span);
}

/* A group of recursive functions shares its effects, and so ends up with the most that any needs.
 */
static void finish_routine(struct lowerer *l)
{
	struct effects *effects = l->r.effects;
	uint64_t slots =
		l->r.most_with_calls > l->r.most_slots ? l->r.most_with_calls : l->r.most_slots;

	l->r.routine->frame_size = l->r.most_slots * l->slot_size;
	if (effects->recursive) {
		if (l->r.most_slots > effects->level_slots)
			effects->level_slots = l->r.most_slots;
		if (slots > effects->last_level_slots)
			effects->last_level_slots = slots;
		slots = effects->level_slots * (l->u->limits.nesting + 1) +
			effects->last_level_slots;
	}
	effects->frame_slots = slots;
	if (l->r.handler && slots * l->slot_size > l->program->frame_size)
		l->program->frame_size = slots * l->slot_size;
}

void declare_function(struct lowerer *l, struct function *f)
{
	struct ir_routine *routine = new_routine(l, IR_FUNCTION, f->decl->name);

	f->large_frame =
		large_frame_bytes(&f->scope, f->body, f->effects) + embedded_stack_bytes(l->u, f);
	routine->stands_apart = f->large_frame;
	routine->may_pass = f->may_pass;
	l->functions[f->id] = l->r.routine = routine;
	if (f->result.type == TYPE_STRING)
		new_register(l, IR_ROOM);
	vec_each(v, &f->scope.variables)
		if (v->storage == STORAGE_PARAMETER)
			give_register(l, v);
	routine->parameter_count = routine->registers.count;
	if (f->result.type != TYPE_VOID)
		routine->result = new_register(l, ir_type_of(f->result.type));
}

void lower_function_body(struct lowerer *l, const struct function *f)
{
	struct ir_routine *routine = l->functions[f->id];

	start_routine(l, (struct routine_state){ .function = f,
						 .effects = f->effects,
						 .routine = routine,
						 .holds_locks = STAGE_ALL,
						 .counts_statements = true });
	if (routine->result)
		set_register(l, routine->result, empty_value(routine->result->type));
	start_locals(l, &f->scope);
	if (f->effects->recursive) {
		DO_BARE(l, nest);
		check_errors(l, f->decl->span);
		check_budget(l, f->decl->span, 1);
	}
	check_depth(l, f->decl->span);
	if (f->body)
		run_stmts(l, f->body);
	else
		run_embedded_body(l, f);
	put_label(l, l->r.done);
	if (f->effects->recursive)
		DO_BARE(l, unnest);
	finish_routine(l);
}

static int64_t budget_of(const struct unit *u, const struct handler *h)
{
	if (h->unlimited || u->settings->suppress_time_limits)
		return STP_NO_BUDGET;
	return STP_STATEMENT *
	       (h->provider->phase == PHASE_ALONE ? u->limits.actions_alone : u->limits.actions);
}

/* A tapset's own probes keep books that have to stay whole.  A script that asks what is in scope
 * knows better than we do whose event each is. */
static bool keeps_to_cgroup(const struct unit *u, const struct handler *h)
{
	if (!u->settings->cgroup || h->provider->phase != PHASE_HOT || !h->probe ||
	    !span_is_users(h->probe->span))
		return false;
	vec_each(f, &u->functions)
		if (f->decl->runtime == &runtime_operations[RUNTIME_scope_id])
			return false;
	return true;
}

static bool is_saved(const struct variable *v)
{
	return v->storage == STORAGE_SAVED && (v->reads || v->writes);
}

static void forget_saved_texts(struct lowerer *l, const struct handler *h)
{
	vec_each(v, &h->scope.variables) {
		if (!is_saved(v) || v->value.type != TYPE_STRING)
			continue;
		DO(l, forget_text, ir_number((int64_t)home_of(l, v)->saved_offset));
		l->saves_texts = true;
	}
}

static void run_handler(struct lowerer *l, struct stmt *body)
{
	const struct handler *h = l->r.handler;
	const struct effects *effects = l->r.effects;

	start_locals(l, &h->scope);
	l->r.counts_statements = effects->unbounded || l->r.checks_every_count;
	prepare_locks(l);
	if (body == h->body && keeps_to_cgroup(l->u, h))
		jump_unless(l, DO_BARE(l, in_cgroup), IR_EVEN, l->r.done);
	if (l->r.counts_statements || effects->catches)
		DO(l, set_budget, ir_number(budget_of(l->u, h)),
		   ir_number(effects->goes_through_arrays));
	check_depth(l, body->span);
	run_stmts(l, body);
	if (l->r.checks_every_count)
		check_budget(l, body->span, 0);
	put_label(l, l->r.done);
	release_locks(l);
	if (h->entry && body == h->body)
		forget_saved_texts(l, h);
}

/* A body with a large frame becomes a function, which the handler calls if there is room. */
static struct ir_routine *lower_body(struct lowerer *l, const struct handler *h,
				     enum ir_routine_kind kind)
{
	struct stmt *body = kind == IR_HANDLER ? h->body : h->entry;
	struct routine_state state = { .handler = h,
				       .effects =
					       kind == IR_HANDLER ? h->effects : h->entry_effects };
	uint64_t large_frame = large_frame_bytes(&h->scope, body, state.effects);
	const char *title = arena_printf(l->arena, "%s%s", h->sites.items[0]->name,
					 h->sites.count > 1 ? " and more" : "");
	struct ir_routine *inner = new_routine(l, large_frame ? IR_FUNCTION : kind, title);

	state.routine = inner;
	start_routine(l, state);
	run_handler(l, body);
	finish_routine(l);
	if (!large_frame)
		return inner;
	inner->stands_apart = true;
	state.routine = new_routine(l, kind, title);
	start_routine(l, state);
	need_stack(l, large_frame, body->span);
	struct ir_step *call = new_step(l, IR_CALL);

	call->callee = inner;
	vec_push(l->arena, &call->operands, slot_room(l, 0));
	put_label(l, l->r.done);
	return state.routine;
}

struct lowered_handler lower_handler_bodies(struct lowerer *l, const struct handler *h)
{
	struct lowered_handler lowered = { 0 };

	vec_each(v, &h->scope.variables) {
		if (!is_saved(v))
			continue;
		home_of(l, v)->saved_offset = lowered.saved_size;
		lowered.saved_size +=
			v->value.type == TYPE_STRING ? sizeof(struct stp_saved_text) : sizeof(s64);
	}
	if (h->entry)
		lowered.entry = lower_body(l, h, IR_ENTRY_HANDLER);
	lowered.handler = lower_body(l, h, IR_HANDLER);
	return lowered;
}
