/* The frame around a handler or a function: its locals, its locks and its ways out. */
#include "runtime/include/stp_checks.h"
#include "translator/emit/emit.h"
#include "translator/passes/library.h"
#include "translator/passes/passes.h"

#include <inttypes.h>

#define NOT_INLINED "__attribute__((__noinline__)) "

/* The stack is checked at every so many levels of a long chain of calls. */
enum {
	CALLS_BETWEEN_CHECKS = 4
};

const char *new_name(struct emitter *em, const char *prefix)
{
	return textf(em, "%s%u", prefix, em->r.next_name++);
}

const char *emit_temporary(struct emitter *em, enum type type, const char *format, ...)
{
	const char *name = new_name(em, "t");
	va_list args;

	va_start(args, format);
	AUTO_FREE char *value = xvasprintf(format, args);
	va_end(args);
	emit(em, "%s%s = %s;", c_type(type), name, value);
	return name;
}

const char *slot_at(struct emitter *em, uint64_t slot)
{
	return textf(em, "F + %" PRIu64, slot * em->slot_size);
}

const char *take_slots(struct emitter *em, uint64_t bytes)
{
	const char *first = slot_at(em, em->r.slots);

	em->r.slots += (bytes + em->slot_size - 1) / em->slot_size;
	if (em->r.slots > em->r.most_slots)
		em->r.most_slots = em->r.slots;
	return first;
}

/* The number of a "place" entry of the manifest; 0 for no place. */
static uint32_t place_number(struct emitter *em, const struct span *span)
{
	if (!span || !span->source)
		return 0;
	const char *key = textf(em, "%p %u", (const void *)span->source, span->offset);
	struct place *place = table_get(&em->places, key);

	if (!place) {
		place = arena_new(em->arena, struct place);
		*place = (struct place){ .number = em->places.entries.count + 1, .span = *span };
		table_put(em->arena, &em->places, key, place);
	}
	return place->number;
}

/* In a tapset's function, the script's place is that of the call, which its caller adds. */
static const char *blame(struct emitter *em, struct span span)
{
	const struct span *own = span_in_script(&span);

	if (!own && em->r.handler)
		own = span_in_script(&em->r.handler->script_place);
	em->r.effects->fails = true;
	return textf(em, "%u, %u", place_number(em, &span), place_number(em, own));
}

void emit_check(struct emitter *em, struct span span)
{
	emit(em, "STP_CHECK(%s, %s);", blame(em, span), em->r.on_error);
}

void emit_raise_if(struct emitter *em, struct span span, const char *condition, const char *call)
{
	emit(em, "if (stp_unlikely(%s)) { %s%sstp_blame(c, %s); goto %s; }", condition,
	     call ? call : "", call ? "; " : "", blame(em, span), em->r.on_error);
}

static bool has_locks(const struct effects *effects)
{
	return effects->script_lock != SCRIPT_LOCK_NONE || effects->locks.count;
}

static text_list emit_shard_keys(struct emitter *em, const struct access *lock, uint64_t *slot)
{
	text_list names = { 0 };

	for (uint32_t i = 0; i < lock->global->arity; i++) {
		bool is_string = lock->global->keys[i].type == TYPE_STRING;
		const char *value = emit_expr_into(em, kid(lock->keys, i + 1),
						   is_string ? slot_at(em, (*slot)++) : NULL);

		vec_push(em->arena, &names, locked_key(em, lock->global, i));
		emit(em, "%s = %s;", names.items[i], value);
	}
	return names;
}

/* `held` counts the locks taken so far, with 1 for the script's lock whether it is needed or not.
 */
void emit_take_locks(struct emitter *em)
{
	const struct effects *effects = em->r.effects;
	uint64_t slots = em->r.slots;
	uint64_t key_slot = em->r.key_slots;

	em->r.holds_locks = true;
	em->r.strings_may_change = false;
	emit_open(em, "if (!held)");
	if (effects->script_lock != SCRIPT_LOCK_NONE)
		emit(em, "if (!%s) goto done;",
		     effects->script_lock == SCRIPT_LOCK_ALL ? "stp_lock_all(c)"
							     : "stp_lock(c, &c->lock)");
	emit(em, "held = 1;");
	vec_each(lock, &effects->locks) {
		const char *g = global_name(em, lock.global);

		if (lock.keys) {
			text_list keys = emit_shard_keys(em, &lock, &key_slot);

			emit(em, "lock%u = &%s_shard(%s_hash(%s))->lock;", lock_index, g, g,
			     c_list(em, NULL, &keys));
		}
		emit(em, "if (!stp_lock(c, lock%u)) goto done;", lock_index);
		emit(em, "held = %u;", lock_index + 2);
	}
	emit_close(em, "");
	em->r.slots = slots;
}

static void declare_locks(struct emitter *em, const struct effects *effects)
{
	em->r.holds_locks = !has_locks(effects);
	if (has_locks(effects))
		emit(em, "u32 held = 0;");
	em->r.key_slots = em->r.slots;
	vec_each(lock, &effects->locks) {
		emit(em, "u32 *lock%u = %s;", lock_index,
		     lock.keys ? "STP_NULL" : textf(em, "&%s_lock", global_name(em, lock.global)));
		for (uint32_t i = 0; lock.keys && i < lock.global->arity; i++) {
			enum type type = lock.global->keys[i].type;

			emit(em, "%s%s = 0;", c_type(type), locked_key(em, lock.global, i));
			if (type == TYPE_STRING)
				take_slots(em, 1);
		}
	}
}

static void release_locks(struct emitter *em, const struct effects *effects)
{
	for (uint32_t i = effects->locks.count; i-- > 0;)
		emit(em, "if (held >= %u) stp_unlock(lock%u);", i + 2, i);
	if (effects->script_lock != SCRIPT_LOCK_NONE)
		emit(em, "if (held) %s;",
		     effects->script_lock == SCRIPT_LOCK_ALL ? "stp_unlock_all()"
							     : "stp_unlock(&c->lock)");
}

static void start_routine(struct emitter *em, struct routine_state state, const struct scope *scope)
{
	em->r = state;
	em->r.on_error = "done";
	em->r.checks_every_count = state.effects->statements > em->u->limits.actions;
	vec_each(v, &scope->variables) {
		if (v->storage == STORAGE_LOCAL && (v->reads || v->writes))
			emit(em, "%s%s = %s;", c_type(v->value.type), variable_name(em, v),
			     v->value.type == TYPE_STRING ? "\"\"" : "0");
		if (v->storage != STORAGE_SAVED && v->value.type == TYPE_STRING && v->writes) {
			v->slot = em->r.slots;
			take_slots(em, 1);
		}
	}
}

void emit_need_stack(struct emitter *em, uint64_t bytes, struct span span)
{
	emit(em, "stp_need_stack(c, %" PRIu64 ");", bytes);
	emit_check(em, span);
}

static void check_stack(struct emitter *em, struct span span)
{
	uint32_t height = em->r.effects->height;

	if (height >= 2 * CALLS_BETWEEN_CHECKS && height % CALLS_BETWEEN_CHECKS == 0)
		emit_need_stack(em, 0, span);
}

/* A group of recursive functions shares its effects, and so ends up with the most that any needs.
 */
static void finish_routine(struct emitter *em)
{
	struct effects *effects = em->r.effects;
	uint64_t slots =
		em->r.most_with_calls > em->r.most_slots ? em->r.most_with_calls : em->r.most_slots;

	if (effects->recursive) {
		if (em->r.most_slots > effects->level_slots)
			effects->level_slots = em->r.most_slots;
		if (slots > effects->last_level_slots)
			effects->last_level_slots = slots;
		slots = effects->level_slots * (em->u->limits.nesting + 1) +
			effects->last_level_slots;
	}
	effects->frame_slots = slots;
	emit_close(em, "");
}

const char *function_head(struct emitter *em, const struct function *f)
{
	text_list parameters = { 0 };

	if (f->may_pass)
		vec_push(em->arena, &parameters, "s64 *passed");
	if (f->result.type == TYPE_STRING)
		vec_push(em->arena, &parameters, "char *out");
	vec_each(v, &f->scope.variables)
		if (v->storage == STORAGE_PARAMETER)
			vec_push(em->arena, &parameters,
				 textf(em, "%s%s", c_type(v->value.type), variable_name(em, v)));
	return textf(em, "static %s%sf%u(%s)", f->large_frame ? NOT_INLINED : "",
		     c_type(f->result.type), f->id,
		     c_list(em, "struct stp_context *c, char *F", &parameters));
}

void emit_function(struct emitter *em, const struct function *f)
{
	struct routine_state state = {
		.function = f, .effects = f->effects, .holds_locks = true, .counts_statements = true
	};
	bool has_result = f->result.type != TYPE_VOID;

	emit(em, "\n%s", c_comment(em, textf(em, "function %s", f->decl->name)));
	emit_open(em, "%s", function_head(em, f));
	if (has_result)
		emit(em, "%sresult = %s;", c_type(f->result.type),
		     f->result.type == TYPE_STRING ? "\"\"" : "0");
	start_routine(em, state, &f->scope);
	if (f->effects->recursive) {
		emit(em, "stp_nest(c);");
		emit_check(em, f->decl->span);
		emit_budget_check(em, f->decl->span, 1);
	}
	check_stack(em, f->decl->span);
	if (f->body)
		emit_stmts(em, f->body);
	else
		emit_embedded_body(em, f);
	emit(em, "done: __attribute__((__unused__));");
	if (f->effects->recursive)
		emit(em, "c->depth--;");
	if (has_result)
		emit(em, "return result;");
	finish_routine(em);
}

static const char *budget_of(struct emitter *em, const struct handler *h)
{
	const struct stp_limits *limits = &em->u->limits;

	if (h->unlimited || em->u->settings->suppress_time_limits)
		return "STP_NO_BUDGET";
	return c_number(em,
			STP_STATEMENT * (h->provider->phase == PHASE_ALONE ? limits->actions_alone
									   : limits->actions));
}

/* A tapset's own probes keep books that have to stay whole. */
static bool keeps_to_cgroup(const struct emitter *em, const struct handler *h)
{
	return em->u->settings->cgroup && h->provider->phase == PHASE_HOT && h->probe &&
	       span_is_users(h->probe->span);
}

static bool is_saved(const struct variable *v)
{
	return v->storage == STORAGE_SAVED && (v->reads || v->writes);
}

static void forget_saved_texts(struct emitter *em, const struct handler *h)
{
	vec_each(v, &h->scope.variables) {
		if (!is_saved(v) || v->value.type != TYPE_STRING)
			continue;
		emit(em, "stp_forget_text(c, &%s);", saved_place(em, v));
		em->saves_texts = true;
	}
}

static void emit_handler_body(struct emitter *em, const struct handler *h, const char *name,
			      struct stmt *body, struct effects *effects)
{
	uint64_t large_frame = large_frame_bytes(&h->scope, body, effects);

	emit_open(em, "static %svoid %s%s%u(struct stp_context *c)", large_frame ? NOT_INLINED : "",
		  large_frame ? "large_" : "", name, h->id);
	emit(em, "char *F __attribute__((__unused__)) = c->frame;");
	if (body == h->body && keeps_to_cgroup(em, h))
		emit(em, "if (!stp_in_cgroup_scope(c)) return;");
	start_routine(em, (struct routine_state){ .handler = h, .effects = effects }, &h->scope);
	em->r.counts_statements = effects->unbounded || em->r.checks_every_count;
	declare_locks(em, effects);
	if (em->r.counts_statements || effects->catches)
		emit(em, "stp_set_budget(c, %s, %d);", budget_of(em, h),
		     effects->goes_through_arrays);
	check_stack(em, body->span);
	emit_stmts(em, body);
	if (em->r.checks_every_count)
		emit_budget_check(em, body->span, 0);
	emit(em, "done: __attribute__((__unused__));");
	release_locks(em, effects);
	if (h->entry && body == h->body)
		forget_saved_texts(em, h);
	finish_routine(em);
	if (!large_frame)
		return;
	emit_open(em, "static void %s%u(struct stp_context *c)", name, h->id);
	emit_need_stack(em, large_frame, body->span);
	emit(em, "large_%s%u(c);", name, h->id);
	emit(em, "done:;");
	emit_close(em, "");
}

void emit_handler(struct emitter *em, const struct handler *h)
{
	emit(em, "\n%s",
	     c_comment(em, textf(em, "probe %s%s", h->sites.items[0]->name,
				 h->sites.count > 1 ? " and more" : "")));
	if (h->entry) {
		emit_open(em, "struct saved%u", h->id);
		vec_each(v, &h->scope.variables)
			if (is_saved(v))
				emit(em, "%s %s;",
				     v->value.type == TYPE_STRING ? "struct stp_saved_text" : "s64",
				     variable_name(em, v));
		emit_close(em, ";");
		emit_handler_body(em, h, "entry", h->entry, h->entry_effects);
	}
	emit_handler_body(em, h, "handler", h->body, h->effects);
}
