/* Values that DWARF gives as what a register held when the function was entered.  A probe is added
 * at that entry to keep the register, as if the script had had one. */
#include "translator/values/lvalue.h"

#include <inttypes.h>

static void add_component(struct lowering *l, struct probe_point *point, const char *name,
			  const struct expr *argument)
{
	vec_push(l->arena, &point->components, ((struct component){ name, argument, point->span }));
}

static struct probe_point *point_at(struct lowering *l, const struct dbg_site *entry,
				    struct span span)
{
	const struct dbg_object *object = entry->object;
	struct probe_point *point = arena_new(l->arena, struct probe_point);

	point->span = span;
	if (object->kind == DBG_KERNEL)
		add_component(l, point, "kernel", NULL);
	else
		add_component(l, point, object->kind == DBG_USER ? "process" : "module",
			      expr_string(l->arena, span, object->path));
	add_component(l, point, "function", expr_number(l->arena, span, (int64_t)entry->address));
	return point;
}

/* Each such probe is a script of its own, and its place among the scripts is its number. */
static int64_t keep_at_entry(struct lowering *l, const struct dbg_site *entry, int64_t slot,
			     const struct lvalue *owner)
{
	const char *name = arena_printf(l->arena, "<register %" PRId64 " at %#" PRIx64 " in %s>",
					slot, entry->address, entry->object->name);
	const struct dbg_term value = { .kind = DBG_TERM_REGISTER, .number = slot };

	vec_each(script, &l->u->scripts)
		if (same_text(script->source->name, name))
			return script_index;

	int64_t number = l->u->scripts.count;
	struct script *script = arena_new(l->arena, struct script);
	struct probe *probe = arena_new(l->arena, struct probe);
	struct expr *keep = unit_call_runtime(l->u, owner->span, RUNTIME_keep_entry_value,
					      expr_number(l->arena, owner->span, number),
					      build_term(l, dbg_frame_address(entry), owner),
					      build_term(l, &value, owner), NULL);

	probe->span = owner->span;
	probe->body = stmt_new(l->arena, STMT_BLOCK, owner->span);
	vec_push(l->arena, &probe->body->body, stmt_of_expr(l->arena, keep));
	vec_push(l->arena, &probe->points, point_at(l, entry, owner->span));
	script->source = source_new(l->arena, name, "", 0, SOURCE_STANDARD);
	vec_push(l->arena, &script->probes, probe);
	vec_push(l->arena, &l->u->scripts, script);
	return number;
}

struct expr *build_entry_value(struct lowering *l, int64_t slot, const struct lvalue *owner)
{
	const struct dbg_site *entry = dbg_site_entry(l->code);
	const struct dbg_term *frame = entry ? dbg_frame_address(l->code) : NULL;

	if (!frame || l->in_group)
		return unit_invalid(l->u, owner->span,
				    "%s is no longer held here; read it at the function's entry",
				    owner->name);
	int64_t number = l->probing ? 0 : keep_at_entry(l, entry, slot, owner);

	return unit_call_runtime(
		l->u, owner->span, RUNTIME_entry_value, expr_number(l->arena, owner->span, number),
		build_term(l, frame, owner), expr_string(l->arena, owner->span, owner->name), NULL);
}
