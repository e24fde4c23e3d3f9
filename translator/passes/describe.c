/* What -p2, -l, -L and the --dump flags print. */
#include "translator/expand/expand.h"
#include "translator/library/library.h"
#include "translator/library/points.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"
#include "translator/passes/passes.h"
#include "translator/values/values.h"

#include <string.h>

static void describe_global(const struct global *global, struct buffer *out)
{
	static const char *const sharings[] = {
		[SHARING_CONSTANT] = "unlocked", [SHARING_READ_MOSTLY] = "read-mostly",
		[SHARING_SPLIT] = "per-CPU",	 [SHARING_SHARDED] = "sharded",
		[SHARING_LOCKED] = "locked",
	};

	buffer_printf(out, "%s:%s", global->decl->name, type_name(global->variable.value.type));
	for (uint32_t i = 0; i < global->arity; i++)
		buffer_printf(out, "%s%s", i ? ", " : " [", type_name(global->keys[i].type));
	buffer_printf(out, "%s # %s\n", global->arity ? "]" : "",
		      global->locks_each_use ? "relaxed"
		      : global->sharing == SHARING_LOCKED && global->is_cold
			      ? "timers only"
			      : sharings[global->sharing]);
}

static void describe_body(const struct scope *scope, const struct stmt *body, struct buffer *out)
{
	vec_each(v, &scope->variables)
		if (v->storage != STORAGE_PARAMETER && (v->reads || v->writes))
			buffer_printf(out, "  # local %s:%s\n", v->name, type_name(v->value.type));
	unparse_stmt(out, body, 0);
	if (!ends_with(buffer_text(out), "\n"))
		buffer_add_char(out, '\n');
}

void unit_describe(const struct unit *u, struct buffer *out)
{
	buffer_add_text(out, "# globals\n");
	vec_each(global, &u->globals)
		describe_global(global, out);
	buffer_add_text(out, "# functions\n");
	vec_each(f, &u->functions) {
		buffer_printf(out, "%s:%s (", f->decl->name, type_name(f->result.type));
		vec_each(v, &f->scope.variables)
			if (v->storage == STORAGE_PARAMETER)
				buffer_printf(out, "%s%s:%s", v_index ? ", " : "", v->name,
					      type_name(v->value.type));
		buffer_add_text(out, ")\n");
		if (f->body)
			describe_body(&f->scope, f->body, out);
	}
	buffer_add_text(out, "# probes\n");
	vec_each(h, &u->handlers) {
		vec_each(site, &h->sites)
			buffer_printf(
				out, same_text(site->point, site->name) ? "%s\n" : "%s # from %s\n",
				site->point, site->name);
		if (h->entry) {
			buffer_add_text(out, "  # at entry\n");
			describe_body(&(struct scope){ 0 }, h->entry, out);
		}
		describe_body(&h->scope, h->body, out);
	}
}

static void add_lines(text_list *lines, struct buffer *out)
{
	text_list_sort_unique(lines);
	vec_each(line, lines)
		buffer_printf(out, "%s\n", line);
}

/* The type that an expression plainly has, given those of the locals set before it. */
static enum type plain_type(struct unit *u, const struct expr *e);

static enum type returned_type(struct unit *u, const struct stmt *s)
{
	enum type type = TYPE_UNKNOWN;

	if (s->kind == STMT_RETURN && s->exprs.count)
		return plain_type(u, s->exprs.items[0]);
	vec_each(inner, &s->body)
		type = type == TYPE_UNKNOWN ? returned_type(u, inner) : type;
	return type;
}

static enum type result_type(struct unit *u, struct function *f)
{
	bool is_new = !f->reached;

	bind_function(u, f);
	f->reached = true;
	if (is_new && f->body && f->result.type == TYPE_UNKNOWN)
		f->result.type = returned_type(u, f->body);
	return f->result.type;
}

static enum type plain_type(struct unit *u, const struct expr *e)
{
	if (e->kind == EXPR_INVALID)
		return TYPE_UNKNOWN;
	if (e->kind == EXPR_VARIABLE)
		return e->variable->value.type;
	if (e->kind == EXPR_CALL)
		return e->callees ? result_type(u, e->callees->functions.items[0]) : TYPE_UNKNOWN;
	if (e->kind == EXPR_TERNARY || (e->kind == EXPR_ASSIGN && e->op == OP_NONE))
		return plain_type(u, kid(e, 1));
	if (e->type == TYPE_STRING || e->kind == EXPR_PRINT || e->op == OP_CONCAT)
		return TYPE_STRING;
	return TYPE_LONG;
}

static bool note_assignment(struct expr *e, void *u)
{
	if (e->kind == EXPR_ASSIGN && kid(e, 0)->kind == EXPR_VARIABLE &&
	    kid(e, 0)->variable->value.type == TYPE_UNKNOWN)
		kid(e, 0)->variable->value.type = plain_type(u, e);
	return true;
}

/* The variables that the aliases set, and then the site's own. */
static text_list variables_at(struct unit *u, const struct handler *h, const struct site *site)
{
	struct handler copy = { .probe = h->probe, .provider = h->provider };
	text_list words = { 0 };

	copy.body = stmt_clone(u->arena, h->body);
	vec_push(u->arena, &copy.sites, (struct site *)site);
	bind_handler(u, &copy);
	values_lower_handler(u, &copy, site);
	bind_handler(u, &copy);
	fold_stmt(u, copy.body);
	if (copy.entry)
		stmt_walk(copy.entry, note_assignment, u);
	stmt_walk(copy.body, note_assignment, u);
	vec_push(u->arena, &words, site->name);
	vec_each(v, &copy.scope.variables)
		if (v->storage == STORAGE_LOCAL && v->name[0] != '_' && !strchr(v->name, '.') &&
		    v->value.type != TYPE_UNKNOWN)
			vec_push(
				u->arena, &words,
				arena_printf(u->arena, "%s:%s", v->name, type_name(v->value.type)));
	values_list(u, site, &words);
	return words;
}

/* A name that stands for several sites offers only the variables that all of them have. */
static void list_site(struct unit *u, struct table *listed, const char *name, text_list words)
{
	text_list *common = table_get(listed, name);
	uint32_t kept = 0;

	if (!common) {
		table_put(u->arena, listed, name, arena_copy(u->arena, &words, sizeof(words)));
		return;
	}
	vec_each(word, common)
		if (text_list_has(&words, word))
			common->items[kept++] = word;
	common->count = kept;
}

bool unit_list_points(struct unit *u, bool with_variables, struct buffer *out)
{
	handler_list derived = { 0 };
	struct table listed = { 0 };
	text_list lines = { 0 };

	vec_each(probe, &u->scripts.items[0]->probes)
		derive_probe(u, probe, &derived);
	u->diag->hide_warnings = true;
	vec_each(h, &derived)
		vec_each(site, &h->sites)
			list_site(u, &listed, site->name,
				  with_variables ? variables_at(u, h, site) : (text_list){ 0 });
	vec_each(entry, &listed.entries)
		vec_push(u->arena, &lines,
			 with_variables ? text_list_join(u->arena, entry.value, " ") : entry.key);
	add_lines(&lines, out);
	return lines.count && !u->diag->errors;
}

void unit_dump_probe_types(struct unit *u, struct buffer *out)
{
	text_list patterns = points_patterns(u);

	add_lines(&patterns, out);
}

static bool is_internal(const struct probe_point *name)
{
	vec_each(component, &name->components)
		if (component.name[0] == '_')
			return true;
	return false;
}

static const char *alias_line(struct unit *u, const struct probe_point *name,
			      const struct probe *alias)
{
	AUTO_BUFFER struct buffer line = { 0 };

	unparse_point(&line, name);
	vec_each(point, &alias->points) {
		buffer_add_text(&line, point_index ? ", " : alias->body ? " = " : " += ");
		unparse_point(&line, point);
	}
	return arena_strdup(u->arena, buffer_text(&line));
}

void unit_dump_aliases(struct unit *u, struct buffer *out)
{
	script_list scripts = library_load_all(u);
	text_list lines = { 0 };

	vec_each(script, &scripts)
		vec_each(alias, &script->aliases)
			vec_each(name, &alias->names)
				if (u->settings->verbosity || !is_internal(name))
					vec_push(u->arena, &lines, alias_line(u, name, alias));
	add_lines(&lines, out);
}

static const char *function_line(struct unit *u, const struct function_decl *decl)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "%s:%s (", decl->name, type_name(decl->type));
	vec_each(parameter, &decl->parameters)
		buffer_printf(&line, "%s%s:%s", parameter_index ? ", " : "", parameter.name,
			      type_name(parameter.type));
	buffer_add_text(&line, function_needs_guru(decl) ? ") /* guru */" : ")");
	return arena_strdup(u->arena, buffer_text(&line));
}

void unit_dump_functions(struct unit *u, struct buffer *out)
{
	script_list scripts = library_load_all(u);
	text_list lines = { 0 };

	vec_each(script, &scripts)
		vec_each(decl, &script->functions)
			if (!decl->is_private && (u->settings->verbosity || decl->name[0] != '_'))
				vec_push(u->arena, &lines, function_line(u, decl));
	add_lines(&lines, out);
}
