#include "commands/record/schema.h"

#include <string.h>

static bool add_field(struct arena *arena, field_list *fields, const char *name, const char *type)
{
	vec_push(arena, fields, ((struct field){ name, field_type_named(type) }));
	return field_type_named(type) != NULL;
}

static bool add_class(struct schema *schema, struct arena *arena, const text_list *entry)
{
	struct event_class class = { .name = arena_strdup(arena, manifest_field(entry, 1)) };
	char *rest = arena_strdup(arena, manifest_field(entry, 2));

	for (char *type; (type = strsep(&rest, ",")) && *type;) {
		const char *name = strsep(&type, ":");

		if (!add_field(arena, &class.fields, name, type))
			return false;
	}
	vec_push(arena, &schema->classes, class);
	return true;
}

static bool add_entry(struct schema *schema, struct arena *arena, const text_list *entry)
{
	const char *kind = manifest_field(entry, 0);

	if (same_text(kind, "event"))
		return add_class(schema, arena, entry);
	if (!same_text(kind, "context"))
		return true;
	const char *name = arena_strdup(arena, manifest_field(entry, 1));

	if (!same_text(manifest_field(entry, 2), "stack"))
		return add_field(arena, &schema->context, name, manifest_field(entry, 2));
	if (!same_text(name, "callstack_kernel") && !same_text(name, "callstack_user"))
		return false;
	vec_push(arena, &schema->stacks, name);
	text_list_sort_unique(&schema->stacks);
	return true;
}

bool schema_read(struct schema *schema, struct arena *arena, const struct program *program)
{
	const char *style = program_option(program, "events");

	if (!style)
		return complain("%s was not built by stap-record -p4; run it with staprun",
				program->path);
	schema->lttng_names = same_text(style, "lttng");
	vec_each(entry, &program->manifest.entries)
		if (!add_entry(schema, arena, &entry))
			return complain("%s has a kind of field that this stap-record does not "
					"know; upgrade it, or build the module again",
					program->path);
	return schema->classes.count ||
	       complain("the script has no @event, so there is nothing to record; add one, or name "
			"probe points with -e");
}

uint64_t cursor_number(struct cursor *cursor, const struct field_type *type)
{
	unsigned spare = 64 - 8 * type->size;
	uint64_t value = 0;

	if (cursor->end - cursor->at < (ptrdiff_t)type->size)
		return 0;
	memcpy(&value, cursor->at, type->size);
	cursor->at += type->size;
	return type->kind == FIELD_SIGNED ? (uint64_t)((int64_t)(value << spare) >> spare) : value;
}

const char *cursor_string(struct cursor *cursor)
{
	const char *text = cursor->at;
	const char *nul = memchr(text, '\0', cursor->end - text);

	if (!nul)
		return "";
	cursor->at = nul + 1;
	return text;
}
