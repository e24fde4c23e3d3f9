/* .plt(): the stubs through which a file calls the functions of others. */
#include "translator/debuginfo/code.h"
#include "translator/providers/user/user.h"

#include <fnmatch.h>

static void add_entry(struct resolution *r, const struct user_target *target,
		      const struct dbg_stub *stub)
{
	struct arena *arena = r->unit->arena;
	struct dbg_site *code = bare_code(r->unit, target->object, stub->name, stub->address);

	if (!code || (point_find(r->point, "return") && returns_twice(stub->name)))
		return;
	code->kind = DBG_SITE_ENTRY;
	struct site *site = add_uprobe(r, target, code,
				       arena_printf(arena, "plt(%s)", quoted(arena, stub->name)));

	if (site)
		site->code = NULL;
}

static void resolve_plt(struct resolution *r)
{
	const char *glob = point_string(r->point, "plt", "*");
	target_list targets = point_targets(r);

	vec_each(target, &targets) {
		const dbg_stub_list *stubs = dbg_plt_entries(target.object);
		text_list known = { 0 };

		vec_each(stub, stubs) {
			vec_push(r->unit->arena, &known, stub.name);
			if (!fnmatch(glob, stub.name, 0))
				add_entry(r, &target, &stub);
		}
		resolution_fail(r, "%s has no PLT entry for '%s'%s", target.object->path, glob,
				did_you_mean(r->unit->arena, glob, &known));
	}
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	return same_text(name, "$name") ? unit_traced_string(u, span, site->function) : NULL;
}

const struct provider plt_provider = {
	.patterns = (const char *const[]){ OBJECT_PATTERNS(".plt[.return]"),
					   OBJECT_PATTERNS(".plt(string)[.return]"), NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_plt,
	.read_variable = read_variable,
};
