/* .statement() and .label(), in the kernel and its modules. */
#include "translator/providers/kernel/kernel.h"

static void resolve_absolute(struct resolution *r)
{
	struct site *site;

	if (!r->unit->settings->guru) {
		point_error(r, "absolute",
			    "an absolute address cannot be checked, so it needs guru mode (-g)");
		return;
	}
	site = resolution_add(r);
	site->at.code.address = point_number(r->point, "statement", 0);
	site->at.code.options = STP_CODE_ABSOLUTE | (r->point->optional ? STP_CODE_OPTIONAL : 0);
}

static dbg_site_list find_statements(struct resolution *r, struct dbg_object *object,
				     const char **why)
{
	const struct component *statement = point_find(r->point, "statement");
	dbg_site_list found = { 0 };
	struct dbg_site *code;

	if (!statement)
		return dbg_find_labels(object, point_string(r->point, "function", ""),
				       point_string(r->point, "label", ""), why);
	if (statement->argument->kind == EXPR_STRING)
		return dbg_find_statements(object, statement->argument->text,
					   point_find(r->point, "nearest"), why);
	code = dbg_site_at(object, (uint64_t)statement->argument->number, false, why);
	if (code)
		vec_push(r->unit->arena, &found, code);
	return found;
}

static const char *describe(struct resolution *r, const struct dbg_site *code)
{
	struct arena *arena = r->unit->arena;

	if (point_find(r->point, "label"))
		return arena_printf(arena, "function(%s).label(%s)", code_label(arena, code),
				    quoted(arena, code->label));
	if (point_find(r->point, "statement")->argument->kind == EXPR_NUMBER)
		return arena_printf(arena, "statement(%#llx)", (unsigned long long)code->address);
	return arena_printf(arena, "statement(%s)", code_label(arena, code));
}

static void resolve_statement(struct resolution *r)
{
	const char *why = NULL;
	dbg_object_list objects;

	if (!kernel_has(r, "CONFIG_KPROBES"))
		return;
	if (point_find(r->point, "absolute")) {
		resolve_absolute(r);
		return;
	}
	objects = point_objects(r);
	vec_each(object, &objects) {
		dbg_site_list found = find_statements(r, object, &why);

		vec_each(code, &found) {
			const char *reason = why_blocked(r->unit, code, false);

			if (reason)
				why = arena_printf(r->unit->arena, "'%s' cannot be probed: %s",
						   code->name, reason);
			else
				add_code_site(r, code, found.count > 1 ? STP_CODE_OPTIONAL : 0,
					      describe(r, code));
		}
	}
	if (objects.count && !r->sites.count)
		resolution_fail(r, "%s", why);
}

static const char *const patterns[] = {
	"kernel.statement(string)[.nearest]",
	"kernel.statement(number)[.absolute]",
	"kernel.statement(number).nearest",
	"kernel.function(string).label(string)",
	"module(string).statement(string)[.nearest]",
	"module(string).statement(number)[.nearest]",
	"module(string).function(string).label(string)",
	"kprobe.statement(number).absolute",
	NULL,
};

const struct provider statement_provider = {
	.patterns = patterns,
	.kind = STP_AT_CODE,
	.phase = PHASE_HOT,
	.resolve = resolve_statement,
};
