/* In: the user's scripts.  Out: the unit has every handler, and the functions, globals and tapset
 * files that they use; and whatever live code names that does not exist has been reported. */
#include "translator/expand/assemble.h"
#include "translator/expand/events.h"
#include "translator/library/library.h"
#include "translator/names/uses.h"

#include <string.h>

static void report_unknown_call(struct unit *u, const struct expr *e)
{
	function_list namesakes = library_namesakes(u, e->text);
	text_list arities = { 0 };

	vec_each(f, &namesakes)
		if (!f->decl->is_private || span_home(f->decl->span) == span_home(e->span))
			vec_push(u->arena, &arities,
				 arena_printf(u->arena, "%u", f->decl->parameters.count));
	text_list_sort_unique(&arities);
	if (arities.count) {
		const char *counts = text_list_join(u->arena, &arities, " or ");

		diag(u->diag, DIAG_ERROR, e->span, "'%s' takes %s argument%s, but is given %u",
		     e->text, counts, same_text(counts, "1") ? "" : "s", e->kids.count);
	} else if (namesakes.count) {
		diag(u->diag, DIAG_ERROR, e->span, "unknown function '%s': it is private to %s",
		     e->text, span_home(namesakes.items[0]->decl->span)->name);
	} else {
		static const char *const built_in[] = {
			"print",   "printf",   "println", "printd",
			"sprintf", "sprintln", "sprint",  "printdln"
		};
		text_list names = library_names(u, NAME_FUNCTION);

		for (size_t i = 0; i < ARRAY_SIZE(built_in); i++)
			vec_push(u->arena, &names, built_in[i]);
		const char *near = did_you_mean(u->arena, e->text, &names);

		diag(u->diag, DIAG_ERROR, e->span, "unknown function '%s'%s", e->text,
		     *near ? near : "; stap --dump-functions lists those of the tapsets");
	}
}

static void use_parts(struct unit *u, const struct runtime_operation *runtime)
{
	vec_each(part, &runtime->parts)
		unit_use_part(u, part);
}

bool function_needs_guru(const struct function_decl *decl)
{
	return decl->runtime ? decl->runtime->marks & MARK_GURU
			     : decl->embedded && embedded_has_mark(decl->embedded, "guru");
}

static void reach_call(struct unit *u, const struct expr *e)
{
	const struct span *own = span_in_script(&e->span);

	if (!e->callees) {
		if (!diag_is_full(u->diag))
			report_unknown_call(u, e);
		return;
	}
	vec_each(f, &e->callees->functions) {
		if (own && function_needs_guru(f->decl) && !u->settings->guru)
			diag(u->diag, DIAG_ERROR, e->span,
			     "'%s' can harm the system, so it needs guru mode; add -g", e->text);
		if (f->reached)
			continue;
		f->reached = true;
		f->script_place = own ? *own : u->diag->script_place;
		vec_push(u->arena, &u->functions, f);
		library_use(u, span_home(f->decl->span));
	}
}

static void report_invalid(struct unit *u, const struct expr *e)
{
	diag(u->diag, DIAG_ERROR, e->span, "%s", e->text);
	u->lacks_probed_code = true;
}

static bool reach_expr(struct expr *e, void *unit)
{
	struct unit *u = unit;

	if (e->kind == EXPR_CALL)
		reach_call(u, e);
	else if (e->kind == EXPR_RUNTIME)
		use_parts(u, e->runtime);
	else if (e->kind == EXPR_EMBEDDED)
		u->has_embedded_c = true;
	else if (e->kind == EXPR_INVALID)
		report_invalid(u, e);
	else if (e->kind == EXPR_PROBEWRITE)
		diag(u->diag, DIAG_ERROR, e->span,
		     "@probewrite has no meaning outside a probe or alias");
	return true;
}

static void reach_global(struct unit *u, struct global *global)
{
	if (global->reached)
		return;
	global->reached = true;
	vec_push(u->arena, &u->globals, global);
	library_use(u, global->source);
}

static void reach_variable(struct use_walk *walk, struct expr *name, const struct expr *keys,
			   unsigned use)
{
	(void)keys, (void)use;
	if (name->variable->global)
		reach_global(walk->u, name->variable->global);
}

static void reach_body(struct unit *u, struct stmt *body)
{
	if (!body)
		return;
	stmt_walk(body, reach_expr, u);
	uses_of_stmt(&(struct use_walk){ .visit = reach_variable, .u = u }, body);
}

static void reach_function(struct unit *u, struct function *f)
{
	u->diag->script_place = f->script_place;
	specialise_function(u, f);
	reach_body(u, f->body);
	if (f->decl->runtime)
		use_parts(u, f->decl->runtime);
	if (f->decl->embedded) {
		u->has_embedded_c = true;
		uses_of_embedded(&(struct use_walk){ .visit = reach_variable, .u = u },
				 f->decl->embedded);
	}
}

static void reach_script(struct unit *u, const struct script *script)
{
	vec_each(probe, &script->probes) {
		uint32_t first = u->handlers.count;
		handler_list derived = { 0 };

		derive_probe(u, probe, &derived);
		derived = open_events_fill(u, &derived);
		specialise_handlers(u, &derived);
		for (uint32_t i = first; i < u->handlers.count; i++) {
			u->diag->script_place = u->handlers.items[i]->script_place;
			reach_body(u, u->handlers.items[i]->entry);
			reach_body(u, u->handlers.items[i]->body);
		}
	}
}

/* The loader sets it, so it must be there even if nothing reads it. */
static void reach_assigned(struct unit *u, const char *assignment)
{
	const char *name = arena_strndup(u->arena, assignment, strcspn(assignment, "="));
	struct global *global = NULL;
	text_list names = { 0 };

	vec_each(script, &u->scripts) {
		if (!global)
			global = library_global(u, script->source, name);
		vec_each(decl, &script->globals)
			vec_push(u->arena, &names, decl->name);
	}
	if (global) {
		global->is_assigned = true;
		reach_global(u, global);
	} else {
		diag(u->diag, DIAG_ERROR, (struct span){ 0 },
		     "-G %s: the script has no global '%s'%s", assignment, name,
		     did_you_mean(u->arena, name, &names));
	}
}

/* The first script from *index on that is a standard tapset, or that is not; or NULL. */
static const struct script *next_script(const struct unit *u, uint32_t *index, bool standard)
{
	while (*index < u->scripts.count) {
		const struct script *script = u->scripts.items[(*index)++];

		if ((script->source->origin == SOURCE_STANDARD) == standard)
			return script;
	}
	return NULL;
}

/* Handlers at one point run in the order that they are reached in.  Those of the standard tapsets
 * come last, so they can clear up what their aliases have given to all the others. */
void reach_all(struct unit *u)
{
	uint32_t others = 0, standard = 0, functions = 0;

	vec_each(assignment, &u->settings->assignments)
		reach_assigned(u, assignment);
	vec_each(entry, &u->syntax.free_options.entries)
		reach_assigned(u, arena_printf(u->arena, OPTION_GLOBAL "%s", entry.key));
	for (;;) {
		const struct script *script = next_script(u, &others, false);

		if (!script && functions == u->functions.count)
			script = next_script(u, &standard, true);
		if (script)
			reach_script(u, script);
		else if (functions < u->functions.count)
			reach_function(u, u->functions.items[functions++]);
		else if (!monitor_add_probes(u))
			break;
	}
	if (!u->handlers.count && !u->diag->errors)
		diag(u->diag, DIAG_ERROR, (struct span){ 0 },
		     "no probes found: the script needs at least one probe whose point exists, "
		     "such as "
		     "'probe begin { println(\"hello\") }'");
}
