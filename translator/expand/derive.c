/* In: a probe.  Out: a handler for each way that its points lead, through wildcards and aliases, to
 * a provider. */
#include "common/formats/manifest.h"
#include "translator/expand/assemble.h"
#include "translator/library/library.h"
#include "translator/library/points.h"

#include <fnmatch.h>
#include <string.h>

enum {
	DEEPEST_ALIAS = 200,
	MOST_STEPS = 150000,
	MOST_CHOICES_SHOWN = 12
};

struct deriving {
	struct unit *u;
	const struct probe *probe;
	unsigned steps;
	recipe_list recipes;

	/* Why the point in hand matched nothing: the complaint that got furthest. */
	const char *failure;
	unsigned failure_rank;
	bool explains; /* false if the complaint will not be shown */
};

/* A point part of the way down the tree: the components before `at` have lost their wildcards. */
struct search {
	const struct link *link;
	struct probe_point point;
	uint32_t at;
	bool by_wildcard;
};

static bool derive_list(struct deriving *d, const point_list *points, struct link link,
			const struct search *suffix_of);

static const char *point_text(struct unit *u, const struct probe_point *point)
{
	AUTO_BUFFER struct buffer text = { 0 };

	unparse_point(&text, &(struct probe_point){ .components = point->components });
	return arena_strdup(u->arena, buffer_text(&text));
}

/* What the user would call the point, with its components before `end`. */
static const char *name_up_to(struct unit *u, const struct search *s, uint32_t end)
{
	const struct link *link = s->link;
	struct probe_point rest = s->point;

	if (link->name && (!link->name_is_open || end <= link->name_from))
		return link->name;
	rest.components.items += link->name_from;
	rest.components.count = end - link->name_from;
	return link->name ? arena_printf(u->arena, "%s.%s", link->name, point_text(u, &rest))
			  : point_text(u, &rest);
}

static bool suffix_has_wildcard(const struct search *s)
{
	for (uint32_t i = s->at; i < s->point.components.count; i++)
		if (strchr(s->point.components.items[i].name, '*'))
			return true;
	return false;
}

static bool fail(struct deriving *d, const struct search *s, unsigned rank, const char *why)
{
	rank += s->link->depth * 1000;
	if (d->failure && rank <= d->failure_rank)
		return false;
	d->failure_rank = rank;
	d->failure = !s->link->alias ? why
				     : arena_printf(d->u->arena, "it stands for %s, but %s",
						    point_text(d->u, &s->point), why);
	return false;
}

/* For loader/services/namesakes.c.  The target of -x has loaded its libraries already. */
static void note_bare_name(struct unit *u, const struct probe_point *point)
{
	const char *name = point_string(point, "process", NULL);

	if (name && starts_with(name, "lib") && !strpbrk(name, "/*?[") && !u->settings->target_pid)
		manifest_add(&u->manifest, "library", name, NULL);
}

static bool resolve(struct deriving *d, const struct search *s, const struct provider *provider)
{
	struct unit *u = d->u;
	struct probe_point *point = arena_copy(u->arena, &s->point, sizeof(*point));
	struct resolution r = { .unit = u, .provider = provider, .point = point };
	const char *name = s->link->name ? name_up_to(u, s, point->components.count) : NULL;

	point->optional = s->link->optional || s->link->by_wildcard;
	r.by_wildcard = s->by_wildcard;
	provider->resolve(&r);
	u->lacks_probed_code |= !r.sites.count && d->explains;
	if (!r.sites.count)
		return fail(d, s, 999, r.failure ? r.failure : "nothing matches it");
	struct handler *h = arena_new(u->arena, struct handler);

	note_bare_name(u, point);
	vec_each(site, &r.sites)
		site->name = name ? name : site->point;
	h->probe = d->probe;
	h->provider = provider;
	h->sites = r.sites;
	h->script_place = u->diag->script_place;
	vec_push(u->arena, &d->recipes, ((struct recipe){ h, s->link, r.filter, r.prologue }));
	return true;
}

/* Any components from s->at on are a suffix, which passes through to the alias's own points. */
static bool expand_aliases(struct deriving *d, const struct search *s,
			   const struct point_node *node)
{
	bool is_open = (!s->link->name || s->link->name_is_open) && suffix_has_wildcard(s);
	bool found = false;

	vec_each(alias, &node->aliases) {
		struct link link = {
			.outer = s->link,
			.alias = alias,
			.name = name_up_to(d->u, s, is_open ? s->at : s->point.components.count),
			.name_is_open = is_open,
			.name_from = s->link->name_from > s->at ? s->link->name_from - s->at : 0,
			.optional = s->link->optional,
			.depth = s->link->depth + 1,
			.by_wildcard = s->by_wildcard,
		};
		bool is_loop = link.depth > DEEPEST_ALIAS;

		for (const struct link *outer = s->link; outer; outer = outer->outer)
			is_loop |= outer->alias == alias;
		/* `a = a.b` is usual, and any suffix that a.b lacks then comes back to a. */
		if (is_loop && s->at < s->point.components.count)
			continue;
		if (is_loop)
			diag(d->u->diag, DIAG_ERROR, alias->names.items[0]->span,
			     "recursive loop in alias expansion: %s leads back to itself, or "
			     "through "
			     "more than %d aliases",
			     point_text(d->u, alias->names.items[0]), DEEPEST_ALIAS);
		else
			found |= derive_list(d, &alias->points, link, s);
	}
	return found;
}

/* A copy of the search whose component in hand is renamed, with another after it if `more`. */
static struct search rename_component(struct arena *arena, const struct search *s, const char *name,
				      const char *more)
{
	struct search copy = { .link = s->link, .at = s->at, .point.span = s->point.span };

	copy.by_wildcard = true;
	vec_each(component, &s->point.components) {
		if (component_index == s->at && more)
			vec_push(arena, &copy.point.components,
				 ((struct component){ .name = name, .span = component.span }));
		if (component_index == s->at)
			component.name = more ? more : name;
		vec_push(arena, &copy.point.components, component);
	}
	return copy;
}

static const char *choices_under(struct deriving *d, const struct search *s,
				 const struct point_node *node)
{
	struct arena *arena = d->u->arena;
	text_list choices = { 0 };
	text_list aliases = library_names(d->u, NAME_ALIAS);
	struct probe_point head = s->point;

	head.components.count = s->at;
	const char *prefix = s->at ? arena_printf(arena, "%s.", point_text(d->u, &head)) : "";

	vec_each(entry, &node->children.entries)
		if (entry.key[0] != '_')
			vec_push(arena, &choices, entry.key);
	vec_each(alias, &aliases) {
		const char *rest = starts_with(alias, prefix) ? alias + strlen(prefix) : "_";

		if (*rest != '_' && *rest != '*')
			vec_push(arena, &choices, arena_strndup(arena, rest, strcspn(rest, ".")));
	}
	text_list_sort_unique(&choices);
	if (s->at < s->point.components.count) {
		const char *spelling = component_spelling(arena, &s->point.components.items[s->at]);
		const char *near = did_you_mean(arena, spelling, &choices);

		if (*near)
			return near;
	}
	if (!choices.count)
		return "; nothing can come there";
	if (choices.count > MOST_CHOICES_SHOWN)
		return arena_printf(arena, "; list the choices with stap -l '%s**'", prefix);
	return arena_printf(arena, "; the choices there are %s",
			    text_list_join(arena, &choices, ", "));
}

static bool descend(struct deriving *d, const struct search *s, const struct point_node *node);

static enum type argument_type(const struct component *component)
{
	if (!component->argument)
		return TYPE_UNKNOWN;
	return component->argument->kind == EXPR_STRING ? TYPE_STRING : TYPE_LONG;
}

static bool descend_glob(struct deriving *d, const struct search *s, const struct point_node *node)
{
	struct arena *arena = d->u->arena;
	const struct component *wanted = &s->point.components.items[s->at];
	const char *stars = strstr(wanted->name, "**");
	bool found = false;

	if (stars) {
		/* a**b is a*b, or a* with **b after a dot. */
		int head = (int)(stars - wanted->name) + 1;
		const char *one = arena_printf(arena, "%.*s%s", head, wanted->name, stars + 2);
		struct search within = rename_component(arena, s, one, NULL);
		struct search across =
			rename_component(arena, s, arena_strndup(arena, wanted->name, head), stars);

		found = descend(d, &within, node);
		return descend(d, &across, node) || found;
	}
	vec_each(entry, &node->children.entries) {
		const struct point_node *child = entry.value;

		if (child->argument != argument_type(wanted) ||
		    fnmatch(wanted->name, child->name, 0) ||
		    (child->name[0] == '_' && wanted->name[0] != '_'))
			continue;
		struct search next = rename_component(arena, s, child->name, NULL);

		next.at++;
		found |= descend(d, &next, child);
	}
	return found;
}

/* Whether the point, as far as the component in hand, is the start of some tapset's alias. */
static bool starts_an_alias(struct unit *u, const struct search *s)
{
	struct probe_point head = s->point;
	text_list aliases = library_names(u, NAME_ALIAS);

	head.components.count = s->at + 1;
	const char *prefix = arena_printf(u->arena, "%s.", point_text(u, &head));

	vec_each(alias, &aliases)
		if (starts_with(alias, prefix) && !strchr(prefix, '*'))
			return true;
	return false;
}

static bool mismatch(struct deriving *d, const struct search *s, const struct point_node *node)
{
	struct arena *arena = d->u->arena;

	if (!d->explains || (d->failure && s->at + s->link->depth * 1000 <= d->failure_rank))
		return false;
	/* Only the files that a point could name are read, so the tree may lack its good start. */
	if (s->at < s->point.components.count && starts_an_alias(d->u, s)) {
		struct search next = { .link = s->link, .point = s->point, .at = s->at + 1 };

		return mismatch(d, &next, &(struct point_node){ 0 });
	}
	if (s->at == s->point.components.count)
		return fail(d, s, s->at,
			    arena_printf(arena, "it is not complete%s", choices_under(d, s, node)));
	return fail(d, s, s->at,
		    arena_printf(arena, "'%s' is not known%s%s",
				 component_spelling(arena, &s->point.components.items[s->at]),
				 s->at ? " in that place" : "", choices_under(d, s, node)));
}

static bool descend(struct deriving *d, const struct search *s, const struct point_node *node)
{
	if (d->steps > MOST_STEPS)
		return false;
	if (++d->steps > MOST_STEPS) {
		diag(d->u->diag, DIAG_ERROR, d->probe->span,
		     "this probe's aliases and wildcards multiply past %d steps; name fewer points",
		     MOST_STEPS);
		return false;
	}
	if (s->at >= s->point.components.count) {
		if (!node->provider && !node->aliases.count)
			return mismatch(d, s, node);
		bool found = node->provider && resolve(d, s, node->provider);

		return expand_aliases(d, s, node) || found;
	}
	const struct component *wanted = &s->point.components.items[s->at];
	bool is_glob = strchr(wanted->name, '*') != NULL;
	const struct point_node *child =
		is_glob ? NULL
			: table_get(&node->children, component_spelling(d->u->arena, wanted));
	struct search next = { .link = s->link, .point = s->point, .at = s->at + 1 };

	next.by_wildcard = s->by_wildcard;
	if (is_glob ? descend_glob(d, s, node) : child && descend(d, &next, child))
		return true;
	/* An alias of the longer name, which did not resolve, is not second-guessed. */
	if (child && child->aliases.count && next.at == s->point.components.count)
		return false;
	if (node->aliases.count && !strstr(wanted->name, "**") && expand_aliases(d, s, node))
		return true;
	return child ? false : mismatch(d, s, node);
}

static bool derive_point(struct deriving *d, const struct probe_point *point, struct link link,
			 const struct search *suffix_of)
{
	link.condition = point->condition;
	link.optional |= point->optional;
	link.name_from += suffix_of ? point->components.count : 0;
	struct search s = { .link = arena_copy(d->u->arena, &link, sizeof(link)),
			    .point.span = point->span,
			    .by_wildcard = link.by_wildcard };

	vec_each(component, &point->components)
		vec_push(d->u->arena, &s.point.components, component);
	for (uint32_t i = suffix_of ? suffix_of->at : 0;
	     suffix_of && i < suffix_of->point.components.count; i++)
		vec_push(d->u->arena, &s.point.components, suffix_of->point.components.items[i]);
	library_load_aliases(d->u, &s.point);
	return descend(d, &s, d->u->points);
}

/* The points of an alias.  It stands only if each that is not optional does. */
static bool derive_list(struct deriving *d, const point_list *points, struct link link,
			const struct search *suffix_of)
{
	uint32_t before = d->recipes.count;

	vec_each(point, points) {
		bool found = derive_point(d, point, link, suffix_of);

		if (found && point->sufficient)
			break;
		if (!found && !point->optional) {
			d->recipes.count = before;
			break;
		}
	}
	return d->recipes.count > before;
}

void derive_probe(struct unit *u, const struct probe *probe, handler_list *out)
{
	struct deriving d = { .u = u, .probe = probe };

	vec_each(point, &probe->points) {
		unsigned errors = u->diag->errors;

		d.failure = NULL;
		d.explains = !point->optional && !diag_is_full(u->diag);
		u->diag->script_place = point->span;
		bool found = derive_point(&d, point, (struct link){ 0 }, NULL);

		if (found && point->sufficient)
			break;
		if (!found && !point->optional && u->diag->errors == errors)
			diag(u->diag, DIAG_ERROR, point->span,
			     "no match for the probe point %s: %s", point_text(u, point),
			     d.failure ? d.failure : "nothing matches it");
	}
	if (d.steps <= MOST_STEPS)
		assemble_handlers(u, probe, &d.recipes, out);
}
