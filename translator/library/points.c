#include "translator/library/points.h"

#include <string.h>

static const struct provider *const *const families[] = { script_providers, kernel_providers,
							  user_providers };

static struct point_node *child_of(struct arena *arena, struct point_node *parent,
				   const char *spelling)
{
	struct point_node *node = table_get(&parent->children, spelling);

	if (node)
		return node;
	node = arena_new(arena, struct point_node);
	node->name = arena_strndup(arena, spelling, strcspn(spelling, "("));
	if (ends_with(spelling, "(string)"))
		node->argument = TYPE_STRING;
	else if (ends_with(spelling, "(number)"))
		node->argument = TYPE_LONG;
	table_put(arena, &parent->children, spelling, node);
	return node;
}

static void multiply_out(struct arena *arena, const char *pattern, text_list *out)
{
	const char *open = strchr(pattern, '[');
	const char *close = open;

	if (!open) {
		vec_push(arena, out, pattern);
		return;
	}
	for (int depth = 1; depth; depth += (*close == '[') - (*close == ']'))
		close++;
	int head = (int)(open - pattern);

	multiply_out(arena, arena_printf(arena, "%.*s%s", head, pattern, close + 1), out);
	multiply_out(arena,
		     arena_printf(arena, "%.*s%.*s%s", head, pattern, (int)(close - open - 1),
				  open + 1, close + 1),
		     out);
}

static void add_provider(struct unit *u, const struct provider *provider)
{
	text_list patterns = { 0 };

	for (const char *const *pattern = provider->patterns; *pattern; pattern++)
		multiply_out(u->arena, *pattern, &patterns);
	vec_each(pattern, &patterns) {
		struct point_node *node = u->points;

		for (char *rest = arena_strdup(u->arena, pattern); rest;)
			node = child_of(u->arena, node, strsep(&rest, "."));
		node->provider = provider;
	}
}

void points_open(struct unit *u)
{
	u->points = arena_new(u->arena, struct point_node);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct provider *const *provider = families[i]; *provider; provider++)
			add_provider(u, *provider);
}

const char *component_spelling(struct arena *arena, const struct component *component)
{
	if (!component->argument)
		return component->name;
	return arena_printf(arena, "%s(%s)", component->name,
			    component->argument->kind == EXPR_STRING ? "string" : "number");
}

void points_add_alias(struct unit *u, const struct probe *alias)
{
	vec_each(name, &alias->names) {
		struct point_node *node = u->points;

		vec_each(component, &name->components) {
			if (component.argument || strchr(component.name, '*'))
				diag(u->diag, DIAG_ERROR, component.span,
				     "the name of an alias cannot have %s; use plain words",
				     component.argument ? "an argument" : "a wildcard");
			node = child_of(u->arena, node, component.name);
		}
		vec_push(u->arena, &node->aliases, alias);
	}
}

bool points_know(struct unit *u, const char *name)
{
	vec_each(entry, &u->points->children.entries)
		if (same_text(((const struct point_node *)entry.value)->name, name))
			return true;
	return false;
}

static void list_patterns(struct arena *arena, const struct point_node *node, const char *path,
			  text_list *out)
{
	if (node->provider)
		vec_push(arena, out, path);
	vec_each(entry, &node->children.entries)
		if (entry.key[0] != '_')
			list_patterns(
				arena, entry.value,
				arena_printf(arena, "%s%s%s", path, *path ? "." : "", entry.key),
				out);
}

text_list points_patterns(struct unit *u)
{
	text_list patterns = { 0 };

	list_patterns(u->arena, u->points, "", &patterns);
	text_list_sort_unique(&patterns);
	return patterns;
}
