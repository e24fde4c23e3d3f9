#include "translator/syntax/event.h"

#include "translator/syntax/parser.h"

#include <ctype.h>
#include <string.h>

/* The names are lines.  print->event has a word for each field's type. */
#define UNTYPED "-"

static struct expr *event_node(struct arena *arena, struct span span, const char *types)
{
	struct expr *e = expr_new(arena, EXPR_PRINT, span, NULL);
	struct print *print = arena_new(arena, struct print);

	print->event = types;
	e->print = print;
	return e;
}

struct expr *expr_event(struct arena *arena, struct span span, const struct event_parts *event)
{
	text_list names = { 0 };
	text_list types = { 0 };

	vec_push(arena, &names, event->name);
	vec_each(field, &event->fields) {
		vec_push(arena, &names, field.name);
		vec_push(arena, &types, field.type ? field.type->name : UNTYPED);
	}
	struct expr *e = event_node(arena, span, text_list_join(arena, &types, " "));

	vec_push(arena, &e->kids, expr_string(arena, span, text_list_join(arena, &names, "\n")));
	vec_each(field, &event->fields)
		vec_push(arena, &e->kids, field.value);
	return e;
}

struct expr *expr_open_event(struct arena *arena, struct span span)
{
	return event_node(arena, span, "");
}

bool expr_is_event(const struct expr *e)
{
	return e->kind == EXPR_PRINT && e->print->event;
}

bool expr_is_open_event(const struct expr *e)
{
	return expr_is_event(e) && !e->kids.count;
}

struct event_parts event_of(struct arena *arena, const struct expr *e, const char *names)
{
	char *lines = arena_strdup(arena, names);
	char *types = arena_strdup(arena, e->print->event);
	struct event_parts event = { .name = strsep(&lines, "\n") };

	for (uint32_t i = 1; i < e->kids.count; i++) {
		struct event_field field = { .name = strsep(&lines, "\n"), .value = kid(e, i) };

		field.type = field_type_named(strsep(&types, " "));
		vec_push(arena, &event.fields, field);
	}
	return event;
}

static bool is_identifier(const char *text)
{
	const char *end = text;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return end > text && !*end && !isdigit((unsigned char)*text);
}

static void read_field(struct parser *p, struct event_parts *event, const struct expr *label,
		       struct expr *value)
{
	char *type = arena_strdup(p->arena, label->kind == EXPR_STRING ? label->text : "");
	struct event_field field = { .name = strsep(&type, ":"), .value = value };

	field.type = field_type_named(type);
	if (!is_identifier(field.name))
		parser_error(p, label->span,
			     "a field of @event or @row is a literal \"NAME\" or \"NAME:TYPE\", "
			     "and then "
			     "its value; the name is of letters, digits and underscores");
	else if (type && !field.type)
		parser_error(p, label->span, "there is no field type '%s'; use " FIELD_TYPE_CHOICES,
			     type);
	else if (!value)
		parser_error(p, label->span, "the field '%s' has no value; put one after it",
			     field.name);
	vec_each(earlier, &event->fields)
		if (same_text(earlier.name, field.name))
			parser_error(p, label->span, "two fields are named '%s'; rename one",
				     field.name);
	if (value)
		vec_push(p->arena, &event->fields, field);
}

static struct expr *with_fields(struct parser *p, struct span span, const char *name,
				expr_list arguments, uint32_t first)
{
	struct event_parts event = { .name = name };

	for (uint32_t i = first; i < arguments.count; i += 2)
		read_field(p, &event, arguments.items[i],
			   i + 1 < arguments.count ? arguments.items[i + 1] : NULL);
	return expr_event(p->arena, span, &event);
}

struct expr *node_event(struct parser *p, struct span span, expr_list arguments)
{
	const struct expr *first = arguments.items[0];
	const char *name = first->kind == EXPR_STRING ? first->text : "";

	if (first->kind == EXPR_CONTEXT && same_text(first->text, "$vars") && arguments.count == 1)
		return expr_open_event(p->arena, span);
	if (!*name || strchr(name, '\n'))
		parser_error(p, first->span,
			     "@event starts with the event's name, a literal string of one line; "
			     "or else it is @event($$vars)");
	return with_fields(p, span, name, arguments, 1);
}

struct expr *node_row(struct parser *p, struct span span, expr_list arguments)
{
	return with_fields(p, span, ROW_EVENT, arguments, 0);
}
