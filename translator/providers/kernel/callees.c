/* A callee is probed where it starts, and a hit counts if the return addresses on the stack are
 * those of the calls that lead there from the caller. */
#include "translator/providers/kernel/callees.h"

#include <fnmatch.h>

#define DEEPEST 16
#define MOST_WAYS 100000
#define IS_WANTED "@is_callee"

struct walk {
	struct resolution *r;
	const struct dbg_site *root;
	const char *glob;
	unsigned find, ways;
	struct table by_place;
	callee_list callees;
};

static void add_way(struct walk *w, struct dbg_site *code, dbg_address_list way)
{
	struct arena *arena = w->r->unit->arena;
	const char *place = arena_printf(arena, "%llx %d %s", (unsigned long long)code->address,
					 code->kind, code->name);
	struct callee *callee = table_get(&w->by_place, place);

	if (!callee) {
		callee = arena_new(arena, struct callee);
		callee->code = code;
		callee->label = arena_printf(arena, "function(%s).callee(%s)",
					     code_label(arena, w->root), code_label(arena, code));
		table_put(arena, &w->by_place, place, callee);
		vec_push(arena, &w->callees, callee);
	}
	callee->is_always_wanted |= !way.count || unit_defines(w->r->unit, "STAP_CALLEE_MATCHALL");
	vec_push(arena, &callee->ways, way);
}

static void descend(struct walk *w, const struct dbg_site *caller, dbg_address_list way,
		    int64_t depth)
{
	struct arena *arena = w->r->unit->arena;
	dbg_call_list calls = dbg_find_calls(caller, w->find);

	vec_each(call, &calls) {
		dbg_address_list further = { 0 };

		if (fnmatch(w->glob, call.callee->name, 0) || ++w->ways > MOST_WAYS)
			continue;
		vec_each(address, &way)
			vec_push(arena, &further, address);
		if (call.return_address)
			vec_push(arena, &further, call.return_address);
		add_way(w, call.callee, further);
		if (depth > 1)
			descend(w, call.callee, further, depth - 1);
	}
}

callee_list find_callees(struct resolution *r, struct dbg_object *object)
{
	const char *spec = point_string(r->point, "function", ""), *why = NULL;
	int64_t depth = point_number(r->point, "callees", 1);
	struct walk w = { .r = r, .glob = point_string(r->point, "callee", "*") };

	if (depth < 1 || depth > DEEPEST) {
		point_error(r, "callees", "the depth must be from 1 to %d", DEEPEST);
		return w.callees;
	}
	if (!point_find(r->point, "return"))
		w.find = DBG_FIND_SKIP_PROLOGUE |
			 (point_find(r->point, "call") ? 0 : DBG_FIND_INLINED);
	dbg_site_list callers =
		dbg_find_functions(object, spec, DBG_FIND_ENTRIES | DBG_FIND_INLINED, &why);

	vec_each(caller, &callers) {
		w.root = caller;
		descend(&w, caller, (dbg_address_list){ 0 }, depth);
	}
	if (w.ways > MOST_WAYS) {
		point_error(r, "function",
			    "there are more than %d chains of calls from here; go less deep",
			    MOST_WAYS);
		return (callee_list){ 0 };
	}
	if (!callers.count)
		resolution_fail(r, "%s", why);
	else if (object->kind != DBG_USER && dbg_why_no_dwarf(object))
		resolution_fail(r, "the calls of the kernel's code are known only from DWARF: %s",
				dbg_why_no_dwarf(object));
	else
		resolution_fail(r,
				"'%s' calls no such function by name in its own file; one that it "
				"jumps to at its end, or "
				"calls through a pointer, must be probed by itself",
				spec);
	r->filter = provided(r->unit, r->point->span, IS_WANTED);
	return w.callees;
}

static struct expr *came_by(struct unit *u, const struct dbg_site *code,
			    const dbg_address_list *way, struct span span)
{
	enum runtime_row row =
		code->object->kind == DBG_USER ? RUNTIME_ustack : RUNTIME_stack_level;
	struct expr *all = NULL;

	for (uint32_t level = 1; level <= way->count; level++) {
		struct expr *fits = expr_binary(
			u->arena, OP_EQUAL,
			unit_call_runtime(u, span, row, expr_number(u->arena, span, level), NULL),
			code_address(u, code, way->items[way->count - level], span));

		all = all ? expr_binary(u->arena, OP_AND, all, fits) : fits;
	}
	return all;
}

/* By halves, so that many ways do not nest deeply. */
static struct expr *came_by_any(struct unit *u, const struct callee *callee, uint32_t first,
				uint32_t count, struct span span)
{
	if (count == 1)
		return came_by(u, callee->code, &callee->ways.items[first], span);
	return expr_binary(u->arena, OP_OR, came_by_any(u, callee, first, count / 2, span),
			   came_by_any(u, callee, first + count / 2, count - count / 2, span));
}

struct expr *read_callee_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	const struct callee *callee = site->data;

	if (!same_text(name, IS_WANTED))
		return NULL;
	if (callee->is_always_wanted)
		return expr_number(u->arena, span, 1);
	struct expr *test = came_by_any(u, callee, 0, callee->ways.count, span);

	return site->flags & STP_SITE_RETURN ? expr_new(u->arena, EXPR_ENTRY, span, test, NULL)
					     : test;
}

static void resolve_callees(struct resolution *r)
{
	bool at_return = point_find(r->point, "return");
	const char *ending = at_return ? ".return" : point_find(r->point, "call") ? ".call" : "";
	dbg_object_list objects =
		kernel_has(r, "CONFIG_KPROBES") ? point_objects(r) : (dbg_object_list){ 0 };

	vec_each(object, &objects) {
		callee_list callees = find_callees(r, object);

		vec_each(callee, &callees) {
			const char *why = why_blocked(r->unit, callee->code, at_return);

			if (why) {
				resolution_fail(r, "'%s' cannot be probed: %s", callee->code->name,
						why);
				continue;
			}
			struct site *site = add_code_site(
				r, callee->code, callees.count > 1 ? STP_CODE_OPTIONAL : 0,
				arena_printf(r->unit->arena, "%s%s", callee->label, ending));

			site->data = callee;
			settle_function_site(r->unit, site, at_return);
		}
	}
}

#define IN_KERNEL(rest) "kernel.function(string)" rest, "module(string).function(string)" rest

const struct provider callee_provider = {
	.patterns = (const char *const[]){ CALLEE_PATTERNS(IN_KERNEL), NULL },
	.kind = STP_AT_CODE,
	.phase = PHASE_HOT,
	.resolve = resolve_callees,
	.read_variable = read_callee_variable,
};
