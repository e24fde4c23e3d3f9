/* Which variables of a probe point become the fields of its event. */
#include "translator/debuginfo/debuginfo.h"
#include "translator/expand/events.h"
#include "translator/values/values.h"

#include <ctype.h>
#include <string.h>

static struct expr *expr_reading(struct unit *u, const struct variable *v)
{
	struct expr *e = expr_new(u->arena, EXPR_VARIABLE, v->span, NULL);

	e->text = v->name;
	return e;
}

const struct variable *variable_among(const variable_list *variables, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *name = xvasprintf(format, args);
	va_end(args);
	vec_each(v, variables)
		if (same_text(v->name, name))
			return v;
	return NULL;
}

/* Of two fields with one name, the first stays. */
static void add(struct unit *u, struct event_parts *event, const char *label, struct expr *value)
{
	char *type = arena_strdup(u->arena, label);
	char *name = strsep(&type, ":");

	for (char *c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	vec_each(earlier, &event->fields)
		if (same_text(earlier.name, name))
			return;
	vec_push(u->arena, &event->fields,
		 ((struct event_field){ name, field_type_named(type), value }));
}

void event_add_text(struct unit *u, struct event_parts *event, const char *label, const char *value)
{
	const char *text = arena_printf(u->arena, "probe never { %s }", value);
	const struct script *script =
		syntax_parse(&u->syntax, syntax_source(&u->syntax, "<field>", text, strlen(text),
						       SOURCE_STANDARD));

	if (script)
		add(u, event, label, script->probes.items[0]->body->body.items[0]->exprs.items[0]);
}

/* Text that only spells out another variable, and costs far more than it. */
static bool is_spelling(const variable_list *variables, const char *name)
{
	int stem = (int)(strlen(name) - strlen("_str"));

	if (same_text(name, "argstr") || same_text(name, "retstr"))
		return true;
	return ends_with(name, "_str") && (variable_among(variables, "%.*s", stem, name) ||
					   variable_among(variables, "%.*s_uaddr", stem, name));
}

static void add_alias_variables(struct unit *u, struct event_parts *event,
				const variable_list *variables)
{
	bool wants_all = u->settings->recording && u->settings->recording->spells_out;

	vec_each(v, variables) {
		const struct variable *whole = variable_among(variables, "%s_unquoted", v->name);
		int stem = (int)(strlen(v->name) - strlen("_unquoted"));

		if (ends_with(v->name, "_unquoted") &&
		    variable_among(variables, "%.*s", stem, v->name))
			continue;
		if (wants_all || !is_spelling(variables, v->name))
			add(u, event, v->name, expr_reading(u, whole ? whole : v));
	}
}

/* A pointer says little once the run is over, so what it leads to is kept where that is plain.  A
 * kernel function's "char const*" is as often a buffer, or in user memory. */
static void add_site_variable(struct unit *u, struct event_parts *event, const struct site *site,
			      const char *name, const char *type, struct span span)
{
	bool is_tracepoint = site->code && site->code->kind == DBG_SITE_TRACEPOINT;
	bool is_user = site->flags & STP_SITE_USER;
	struct arena *arena = u->arena;
	struct expr *value = expr_new(arena, EXPR_CONTEXT, span, NULL);

	if (same_text(type, "char const*") && (is_tracepoint || is_user) && !strchr(name, '.')) {
		event_add_text(u, event, name,
			       arena_printf(arena, "%s_string($%s, \"(unreadable)\")",
					    is_user ? "user" : "kernel", name));
		return;
	}
	value->text = name;
	add(u, event, same_text(name, "return") ? "retval" : name, value);
	if (!is_tracepoint || !same_text(type, "struct task_struct*"))
		return;
	event_add_text(u, event, arena_printf(arena, "%s_tid:s32", name),
		       arena_printf(arena, "$%s ? task_tid($%s) : 0", name, name));
	event_add_text(u, event, arena_printf(arena, "%s_comm", name),
		       arena_printf(arena, "$%s ? task_execname($%s) : \"\"", name, name));
}

/* A function's event has the same name whether or not DWARF tells of its file and line. */
static const char *plain_name(struct unit *u, const struct site *site)
{
	const char *function = strstr(site->point, ".function(\"");
	const char *end = function ? strstr(function, "\")") : NULL;
	const char *place = end ? memchr(function, '@', end - function) : NULL;

	if (site->code && site->code->kind == DBG_SITE_TRACEPOINT)
		return site->code->name;
	if (!place)
		return site->point;
	return arena_printf(u->arena, "%.*s%s", (int)(place - site->point), site->point, end);
}

struct event_parts event_candidates(struct unit *u, const struct site *site,
				    const variable_list *variables, struct span span)
{
	const struct recording *recording = u->settings->recording;
	struct event_parts event = { .name = site->name };
	text_list own = { 0 };

	if (recording && recording->lttng_names && event_as_lttng(u, site, &event))
		return event;
	if (same_text(site->name, site->point)) {
		event.name = plain_name(u, site);
		values_list_own(u, site, &own);
	}
	vec_each(entry, &own) {
		char *type = arena_strdup(u->arena, entry + strlen("$"));
		const char *name = strsep(&type, ":");

		add_site_variable(u, &event, site, name, type, span);
	}
	add_alias_variables(u, &event, variables);
	return event;
}
