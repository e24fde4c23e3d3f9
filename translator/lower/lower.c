/* The whole program: its globals, then its routines, then the tables that name them. */
#include "runtime/include/stp_module.h"
#include "translator/lower/lowerer.h"

static bool asks_for_groups(const struct unit *u)
{
	vec_each(f, &u->functions)
		if (f->decl->runtime && text_list_has(&f->decl->runtime->parts, "regex"))
			return true;
	return false;
}

static struct ir_holding holding_of(const struct typing *typing)
{
	return (struct ir_holding){ typing->type == TYPE_STRING, typing->origin == STP_MARKED };
}

static void lower_array(struct lowerer *l, const struct global *global, struct ir_global *out)
{
	for (uint32_t i = 0; i < global->arity; i++)
		vec_push(l->arena, &out->keys, holding_of(&global->keys[i]));
	out->capacity = global->capacity;
	out->sizing = global->grows	   ? STP_SIZE_GROWS
		      : global->decl->size ? STP_SIZE_DECLARED
					   : STP_SIZE_BY_FLAG;
	out->is_walked = out->wraps = global->decl->wraps;
	out->is_ordered = global->has_sorted_walk ||
			  (global->sharing == SHARING_SHARDED && global->has_plain_walk);
	out->lends_rows = global->sharing == SHARING_SHARDED && !global->grows && !out->wraps;
	out->is_handed_over = global->is_handed_over;
	out->fills_in_report = global->fills_in_report;
}

static void lower_scalar(struct lowerer *l, const struct global *global, struct ir_global *out)
{
	const struct expr *initial = global->decl->initial;

	if (initial)
		out->initial = initial->kind == EXPR_STRING ? text_that_fits(l, initial->text)
							    : ir_number(initial->number);
	out->is_parameter = !out->layout &&
			    (!global->decl->is_private || global->source->origin == SOURCE_USER);
	if (global->sharing == SHARING_SPLIT) {
		out->own_offset = l->program->own_size;
		l->program->own_size += sizeof(s64) * (out->layout ? out->layout->words : 1);
	}
}

static void lower_global(struct lowerer *l, const struct global *global)
{
	struct ir_global *out = arena_new(l->arena, struct ir_global);

	*out = (struct ir_global){
		.number = l->program->globals.count,
		.name = global->decl->name,
		.sharing = global->sharing,
		.value = holding_of(&global->variable.value),
		.layout = global->variable.value.type == TYPE_STATISTIC ? &global->layout : NULL,
		.is_exported = global->export_number,
	};
	if (global->arity)
		lower_array(l, global, out);
	else
		lower_scalar(l, global, out);
	home_of(l, &global->variable)->global = out;
	vec_push(l->arena, &l->program->globals, out);
}

/* A tapset's C comes first, since the user's may build on it. */
static void lower_prelude(struct lowerer *l)
{
	for (int users = 0; users <= 1; users++)
		vec_each(script, &l->u->scripts)
			if ((script->source->origin == SOURCE_USER) == users)
				vec_each(code, &script->embedded)
					vec_push(l->arena, &l->program->prelude,
						 embedded_code(l, code));
}

static void lower_routines(struct lowerer *l)
{
	const struct unit *u = l->u;

	vec_each(f, &u->functions)
		if (!f->decl->runtime)
			declare_function(l, f);
	vec_each(f, &u->functions)
		if (!f->decl->runtime)
			lower_function_body(l, f);
	vec_each(h, &u->handlers)
		l->handlers[h_index] = lower_handler_bodies(l, h);
}

static unsigned module_flags(const struct lowerer *l)
{
	const struct unit *u = l->u;
	const struct settings *settings = u->settings;
	unsigned flags = l->saves_texts ? STP_MODULE_SAVES_TEXTS : 0;

	flags |= unit_defines(u, "STP_NETLINK_ONLY") ? STP_MODULE_NETLINK_ONLY : 0;
	flags |= settings->timing || unit_defines(u, "STP_TIMING") ? STP_MODULE_TIMING : 0;
	flags |= settings->is_monitored ? STP_MODULE_MONITORED : 0;
	flags |= settings->suppress_handler_errors ? STP_MODULE_SUPPRESS_ERRORS : 0;
	if (settings->suppress_time_limits || unit_defines(u, "STP_NO_OVERLOAD"))
		flags |= STP_MODULE_NO_OVERLOAD;
	vec_each(h, &u->handlers)
		if (h->provider->phase != PHASE_ALONE && (marks_of_handler(h) & MARK_PRINTS) &&
		    (h->provider->phase == PHASE_HOT || h->effects->goes_through_arrays))
			flags |= STP_MODULE_STREAMS;
	return flags;
}

struct ir_program *unit_lower(struct unit *u)
{
	struct ir_program *program = arena_new(u->arena, struct ir_program);
	uint64_t size = u->limits.string_size;
	struct lowerer l = {
		.u = u,
		.arena = u->arena,
		.program = program,
		.homes = arena_array(u->arena, struct home, u->next_id + 1),
		.functions = arena_array(u->arena, struct ir_routine *, u->functions.count + 1),
		.handlers = arena_array(u->arena, struct lowered_handler, u->handlers.count + 1),
		.slot_size = ((u->has_marks ? STP_MARKED_SIZE(size) : size) + 7) / 8 * 8,
		.captures = asks_for_groups(u),
	};

	program->limits = u->limits;
	program->has_embedded_c = u->has_embedded_c;
	vec_each(global, &u->globals)
		lower_global(&l, global);
	if (u->has_embedded_c)
		lower_prelude(&l);
	lower_routines(&l);
	gather_parts(&l);
	program->flags = module_flags(&l);
	program->address_count = u->addresses.entries.count;
	program->manifest = write_manifest(&l);
	buffer_free(&l.formats_listed);
	buffer_free(&l.places_listed);
	return program;
}
