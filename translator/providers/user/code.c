/* .function(), .statement(), .label() and .callee() in programs and libraries. */
#include "translator/providers/kernel/callees.h"
#include "translator/providers/user/user.h"

#include <inttypes.h>
#include <string.h>

static unsigned functions_wanted(const struct probe_point *point, const char *spec)
{
	bool is_exact = strcspn(spec, "*?[") >= strcspn(spec, "@");

	if (point_find(point, "inline"))
		return DBG_FIND_INLINED;
	if (point_find(point, "return"))
		return DBG_FIND_ENTRIES;
	if (point_find(point, "call") || point_find(point, "exported") || !is_exact)
		return DBG_FIND_ENTRIES | DBG_FIND_SKIP_PROLOGUE;
	return DBG_FIND_ENTRIES | DBG_FIND_SKIP_PROLOGUE | DBG_FIND_INLINED;
}

static dbg_site_list find_code(struct resolution *r, struct dbg_object *object, const char **why)
{
	const struct probe_point *point = r->point;
	const struct component *function = point_find(point, "function");
	const struct expr *place = (function ? function : point_find(point, "statement"))->argument;
	dbg_site_list found = { 0 };

	if (point_find(point, "label"))
		return dbg_find_labels(object, place->text, point_string(point, "label", ""), why);
	if (place->kind == EXPR_STRING && function)
		return dbg_find_functions(object, place->text, functions_wanted(point, place->text),
					  why);
	if (place->kind == EXPR_STRING)
		return dbg_find_statements(object, place->text, point_find(point, "nearest"), why);
	struct dbg_site *code = dbg_site_at(object, place->number, function != NULL, why);

	if (code)
		vec_push(r->unit->arena, &found, code);
	return found;
}

static const char *describe(struct resolution *r, const struct dbg_site *code)
{
	static const char *const kept[] = { "call", "inline", "exported" };
	struct arena *arena = r->unit->arena;
	const char *label = code_label(arena, code);

	if (point_find(r->point, "label"))
		return arena_printf(arena, "function(%s).label(%s)", label,
				    quoted(arena, code->label));
	if (point_number(r->point, "statement", 0))
		return arena_printf(arena, "statement(%#" PRIx64 ")", code->address);
	if (point_find(r->point, "statement"))
		return arena_printf(arena, "statement(%s)", label);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (point_find(r->point, kept[i]))
			return arena_printf(arena, "function(%s).%s", label, kept[i]);
	return arena_printf(arena, "function(%s)", label);
}

/* These are jumped to, not called, so what is on top of the stack is no return address. */
static bool has_no_caller(const struct dbg_site *code)
{
	return same_text(code->name, "_start") || same_text(code->name, "_dl_start_user") ||
	       same_text(code->name, "__restore_rt") || starts_with(code->name, "_dl_runtime_");
}

static void resolve_code(struct resolution *r)
{
	bool is_return = point_find(r->point, "return");
	target_list targets = point_targets(r);

	vec_each(target, &targets) {
		const char *why = NULL;
		dbg_site_list found = find_code(r, target.object, &why);

		vec_each(code, &found) {
			if (point_find(r->point, "exported") && !(code->flags & DBG_EXPORTED))
				why = arena_printf(r->unit->arena, "'%s' is not exported",
						   code->name);
			else if (is_return && (has_no_caller(code) || returns_twice(code->name)))
				why = arena_printf(
					r->unit->arena,
					"'%s' does not return as a function does, once for each "
					"call; probe its entry",
					code->name);
			else
				add_uprobe(r, &target, code, describe(r, code));
		}
		if (why)
			resolution_fail(r, "%s", why);
	}
}

static const char *const patterns[] = {
	OBJECT_PATTERNS(".function(string)[.exported][.call]"),
	OBJECT_PATTERNS(".function(string)[.exported].return"),
	OBJECT_PATTERNS(".function(string).inline"),
	OBJECT_PATTERNS(".function(string).label(string)"),
	OBJECT_PATTERNS(".function(number)[.exported][.call]"),
	OBJECT_PATTERNS(".function(number).return"),
	OBJECT_PATTERNS(".statement(string)[.nearest]"),
	OBJECT_PATTERNS(".statement(number)[.nearest]"),
	NULL,
};

const struct provider user_code_provider = {
	.patterns = patterns,
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_code,
	.read_variable = perf_read_variable,
};

static void resolve_callees(struct resolution *r)
{
	target_list targets = point_targets(r);

	vec_each(target, &targets) {
		callee_list callees = find_callees(r, target.object);

		vec_each(callee, &callees) {
			const char *suffix =
				arena_printf(r->unit->arena, "%s%s", callee->label,
					     point_find(r->point, "call") ? ".call" : "");
			struct site *site =
				point_find(r->point, "return") && returns_twice(callee->code->name)
					? NULL
					: add_uprobe(r, &target, callee->code, suffix);

			if (site)
				site->data = callee;
		}
	}
}

#define IN_PROGRAMS(rest) OBJECT_PATTERNS(".function(string)" rest)

const struct provider user_callee_provider = {
	.patterns = (const char *const[]){ CALLEE_PATTERNS(IN_PROGRAMS), NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_callees,
	.read_variable = read_callee_variable,
};
