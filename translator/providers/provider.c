#include "translator/providers/provider.h"

struct site *resolution_add(struct resolution *r)
{
	struct arena *arena = r->unit->arena;
	struct site *site = arena_new(arena, struct site);
	AUTO_BUFFER struct buffer text = { 0 };

	unparse_point(&text, &(struct probe_point){ .components = r->point->components });
	site->provider = r->provider;
	site->at.kind = r->provider->kind;
	site->point = arena_strdup(arena, buffer_text(&text));
	vec_push(arena, &r->sites, site);
	return site;
}

void resolution_fail(struct resolution *r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	r->failure = arena_vprintf(r->unit->arena, format, args);
	va_end(args);
}

const struct component *point_find(const struct probe_point *point, const char *name)
{
	for (uint32_t i = 0; i < point->components.count; i++)
		if (same_text(point->components.items[i].name, name))
			return &point->components.items[i];
	return NULL;
}

static const struct expr *argument_of(const struct probe_point *point, const char *name,
				      enum expr_kind kind)
{
	const struct component *found = point_find(point, name);

	return found && found->argument && found->argument->kind == kind ? found->argument : NULL;
}

const char *point_string(const struct probe_point *point, const char *name, const char *otherwise)
{
	const struct expr *argument = argument_of(point, name, EXPR_STRING);

	return argument ? argument->text : otherwise;
}

int64_t point_number(const struct probe_point *point, const char *name, int64_t otherwise)
{
	const struct expr *argument = argument_of(point, name, EXPR_NUMBER);

	return argument ? argument->number : otherwise;
}
