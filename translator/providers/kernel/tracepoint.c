/* kernel.trace() and module().trace(). */
#include "translator/providers/kernel/kernel.h"

#include <string.h>

/* Modules whose tracepoints do not start with the module's name. */
static const char *const homes[][2] = {
	{ "nfs4", "nfsv4" }, { "pnfs", "nfsv4" },  { "rpc", "sunrpc" },
	{ "svc", "sunrpc" }, { "xprt", "sunrpc" }, { "rpcgss", "auth_rpcgss" },
	{ "kvmmmu", "kvm" }, { "smb3", "cifs" },   { "br", "bridge" },
};

static void add_tracepoint(struct resolution *r, const struct dbg_site *code)
{
	struct unit *u = r->unit;
	uint32_t count = dbg_argument_count(code);
	const char *name = code->system ? arena_printf(u->arena, "%s:%s", code->system, code->name)
					: code->name;
	struct site *site = resolution_add(r);

	site->point = arena_printf(
		u->arena, "%s.trace(%s)",
		point_find(r->point, "module") ? object_component(r, code->object) : "kernel",
		quoted(u->arena, name));
	site->code = code;
	site->at.tracepoint = (struct stp_at_tracepoint){
		.module = in_module(code->object),
		.name = code->name,
		.argument_count = count,
		.is_optional = r->point->optional || is_glob(point_string(r->point, "trace", "")),
	};
}

static void search(struct resolution *r, const dbg_object_list *objects, const char **why)
{
	vec_each(object, objects) {
		dbg_site_list found =
			dbg_find_tracepoints(object, point_string(r->point, "trace", ""), why);

		vec_each(code, &found) {
			if (dbg_argument_count(code) <= STP_TRACEPOINT_MOST_ARGUMENTS)
				add_tracepoint(r, code);
			else
				*why = arena_printf(r->unit->arena,
						    "'%s' has more than %d arguments", code->name,
						    STP_TRACEPOINT_MOST_ARGUMENTS);
		}
	}
}

/* kernel.trace() reaches into modules too.  Reading them all would take many seconds, so only
 * those are tried that the name points to. */
static void search_likely_modules(struct resolution *r)
{
	struct unit *u = r->unit;
	const char *glob = point_string(r->point, "trace", "");
	const char *colon = strchr(glob, ':');
	const char *word = arena_strndup(u->arena, glob, strcspn(glob, colon ? ":*?[" : "_*?["));
	text_list names = { 0 };

	if (*word)
		vec_push(u->arena, &names, word);
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++)
		if (same_text(word, homes[i][0]))
			vec_push(u->arena, &names, homes[i][1]);
	if (!is_glob(colon ? colon : glob))
		modules_exporting(
			u, arena_printf(u->arena, "__tracepoint_%s", colon ? colon + 1 : glob),
			&names);
	vec_each(name, &names) {
		const char *why;
		dbg_object_list modules = dbg_modules(dbg_of(u), name, &why);

		search(r, &modules, &why);
	}
}

static void resolve_tracepoint(struct resolution *r)
{
	const char *why = NULL;
	dbg_object_list objects;

	if (!kernel_has(r, "CONFIG_TRACEPOINTS"))
		return;
	objects = point_objects(r);
	if (!objects.count)
		return;
	search(r, &objects, &why);
	if (!r->sites.count && !point_find(r->point, "module"))
		search_likely_modules(r);
	if (!r->sites.count)
		resolution_fail(r, "%s", why);
}

/* $$name and $$system.  The arguments come from site->code. */
static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	if (same_text(name, "$name"))
		return expr_string(u->arena, span, site->code->name);
	if (!same_text(name, "$system"))
		return NULL;
	if (!site->code->system)
		return unit_invalid(u, span, "the system of the tracepoint '%s' is not known",
				    site->code->name);
	return expr_string(u->arena, span, site->code->system);
}

static const char *const patterns[] = {
	"kernel.trace(string)",
	"module(string).trace(string)",
	NULL,
};

const struct provider tracepoint_provider = {
	.patterns = patterns,
	.kind = STP_AT_TRACEPOINT,
	.phase = PHASE_HOT,
	.resolve = resolve_tracepoint,
	.read_variable = read_variable,
};
