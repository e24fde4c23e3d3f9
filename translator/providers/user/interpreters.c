#include "translator/providers/user/interpreters.h"

const struct marker *marker_named(struct resolution *r, const struct user_target *target,
				  const char *name)
{
	marker_list markers = markers_of(r->unit->arena, target->object);

	vec_each(marker, &markers)
		if (same_text(marker->name, name))
			return marker;
	return NULL;
}

struct resolution resolution_aside(const struct resolution *r)
{
	struct probe_point *point = arena_copy(r->unit->arena, r->point, sizeof(*point));

	point->components.count = 1;
	return (struct resolution){ .unit = r->unit, .provider = r->provider, .point = point };
}

void adopt_sites(struct resolution *r, const struct resolution *aside)
{
	r->failure = aside->failure ?: r->failure;
	vec_each(site, &aside->sites) {
		struct site *own = resolution_add(r);

		site->point = own->point;
		*own = *site;
	}
}

struct expr *text_matches(struct unit *u, struct expr *text, const char *regex)
{
	return expr_binary(u->arena, OP_MATCH, text, expr_string(u->arena, text->span, regex));
}

struct expr *joined(struct unit *u, enum op op, struct expr *left, struct expr *right)
{
	return left && right ? expr_binary(u->arena, op, left, right) : left ?: right;
}
