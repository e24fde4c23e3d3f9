/* .trace() and .tracepoint(), in the kernel and its modules. */
#include "translator/providers/kernel/kernel.h"

#include "translator/debuginfo/variables.h"

#include <string.h>

/* Modules whose tracepoints do not start with the module's name. */
static const char *const homes[][2] = {
	{ "nfs4", "nfsv4" }, { "pnfs", "nfsv4" },  { "rpc", "sunrpc" },
	{ "svc", "sunrpc" }, { "xprt", "sunrpc" }, { "rpcgss", "auth_rpcgss" },
	{ "kvmmmu", "kvm" }, { "smb3", "cifs" },   { "br", "bridge" },
};

static const char *glob_of(const struct resolution *r)
{
	return point_string(r->point, "trace", point_string(r->point, "tracepoint", ""));
}

static void add_tracepoint(struct resolution *r, const struct dbg_site *code)
{
	struct unit *u = r->unit;
	uint32_t count = dbg_argument_count(code);
	bool is_numbered = point_find(r->point, "tracepoint");
	const char *name = code->system && !is_numbered
				   ? arena_printf(u->arena, "%s:%s", code->system, code->name)
				   : code->name;
	struct site *site = resolution_add(r);

	site->point = arena_printf(
		u->arena, "%s.%s(%s)",
		point_find(r->point, "module") ? object_component(r, code->object) : "kernel",
		is_numbered ? "tracepoint" : "trace", quoted(u->arena, name));
	site->data = is_numbered ? site : NULL;
	site->code = code;
	site->at.tracepoint = (struct stp_at_tracepoint){
		.module = in_module(code->object),
		.name = code->name,
		.argument_count = count,
		.is_optional = r->point->optional || is_glob(glob_of(r)),
	};
}

static void search(struct resolution *r, const dbg_object_list *objects, const char **why)
{
	vec_each(object, objects) {
		dbg_site_list found = dbg_find_tracepoints(object, glob_of(r), why);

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
	const char *glob = glob_of(r);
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

static dbg_variable_list arguments_of(const struct site *site)
{
	const char *why;

	return dbg_site_variables(site->code, false, &why);
}

static bool is_argument(const struct site *site, const char *name)
{
	dbg_variable_list arguments = arguments_of(site);

	vec_each(argument, &arguments)
		if (same_text(argument->name, name))
			return true;
	return false;
}

static void list_extras(struct unit *u, const struct site *site, text_list *names)
{
	text_list fields = record_field_names(u, site);

	for (uint32_t i = 0; site->data && i < arguments_of(site).count; i++)
		vec_push(u->arena, names, arena_printf(u->arena, "arg%u", i + 1));
	vec_each(name, &fields)
		if (!is_argument(site, name))
			vec_push(u->arena, names, name);
}

/* $arg1 and the rest, and then the fields of the record. */
static struct expr *read_extra(struct unit *u, const struct site *site, const char *name,
			       struct span span)
{
	dbg_variable_list arguments = arguments_of(site);
	int64_t number;

	if (starts_with(name, "arg") && parse_integer(name + strlen("arg"), &number) &&
	    number >= 1 && number <= arguments.count && arguments.items[number - 1]->name)
		return provided(u, span, arguments.items[number - 1]->name);
	return read_record_field(u, site, name, span);
}

/* The arguments come from site->code, and hide all else of their names. */
static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	if (same_text(name, "$name"))
		return expr_string(u->arena, span, site->code->name);
	if (strchr("$@", name[0]) ? !same_text(name, "$system") : is_argument(site, name))
		return NULL;
	if (name[0] != '$')
		return read_extra(u, site, name, span);
	if (!site->code->system)
		return unit_invalid(u, span, "the system of the tracepoint '%s' is not known",
				    site->code->name);
	return expr_string(u->arena, span, site->code->system);
}

static const char *const patterns[] = {
	"kernel.trace(string)",
	"module(string).trace(string)",
	"kernel.tracepoint(string)",
	"module(string).tracepoint(string)",
	NULL,
};

const struct provider tracepoint_provider = {
	.patterns = patterns,
	.kind = STP_AT_TRACEPOINT,
	.phase = PHASE_HOT,
	.resolve = resolve_tracepoint,
	.list_extras = list_extras,
	.read_variable = read_variable,
};
