/* What a script gains under --monitor: a switch on each site, and the probes of
 * tapsets/monitor.stp.
 */
#include "common/formats/manifest.h"
#include "translator/expand/assemble.h"
#include "translator/library/library.h"

#define NAME "<monitor>"

struct expr *monitor_switch(struct unit *u, struct handler *h)
{
	struct span span = h->probe->span;

	if (!u->settings->is_monitored || h->provider->phase == PHASE_ALONE ||
	    !span_is_users(span) || same_text(span_home(span)->name, NAME))
		return NULL;
	vec_each(site, &h->sites)
		site->flags |= STP_SITE_SWITCHED;
	return unit_call_runtime(u, span, RUNTIME_site_is_on, NULL);
}

/* What -G has set is a setting, and stays. */
static void add_reset(struct buffer *text, const struct global *global)
{
	const struct global_decl *decl = global->decl;

	if (global->source->origin != SOURCE_USER || decl->is_private || global->is_assigned)
		return;
	buffer_printf(text, decl->initial ? "%s = " : "delete %s", decl->name);
	if (decl->initial)
		unparse_expr(text, decl->initial);
	buffer_add_text(text, ";\n");
}

bool monitor_add_probes(struct unit *u)
{
	AUTO_BUFFER struct buffer text = { 0 };

	vec_each(script, &u->scripts)
		if (same_text(script->source->name, NAME))
			return false;
	if (!u->settings->is_monitored || !u->handlers.count || u->diag->errors)
		return false;
	buffer_add_text(&text, "probe _monitor.clear {\n");
	vec_each(global, &u->globals)
		add_reset(&text, global);
	buffer_add_text(&text, "}\n");
	const struct source *source =
		syntax_source(&u->syntax, NAME, text.data, text.length, SOURCE_USER);
	struct script *script = source ? syntax_parse(&u->syntax, source) : NULL;

	manifest_add(&u->manifest, "option", "monitor", "1", NULL);
	if (script)
		library_add_script(u, script);
	return script;
}
