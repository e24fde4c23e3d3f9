/* Typed events as records: see STP_RECORD_EVENT. */
#include "translator/passes/events.h"

#include "common/manifest.h"
#include "runtime/include/stp_event.h"
#include "translator/emit/emit.h"

#include <inttypes.h>

#define START "start_event"

unsigned event_marks(const struct unit *u)
{
	unsigned marks = 0;

	if (u->settings->recording)
		vec_each(name, &u->settings->recording->context)
			marks |= context_field_named(name)->marks;
	return marks;
}

/* Writes the function that reserves a record and puts the context in it. */
static void declare_start(struct emitter *em)
{
	static const char *const stack_parts[] = { "stacks", "objects", "unwind" };
	struct buffer *out = &em->declarations;
	AUTO_BUFFER struct buffer puts = { 0 };
	uint32_t size = 0;
	unsigned halves = 0;

	vec_each(name, &em->u->settings->recording->context) {
		const struct context_field *field = context_field_named(name);
		const struct field_type *type = field_type_named(field->type);

		halves |= field->half;
		size += type ? type->size ?: STP_PROCNAME_SIZE : 0;
		if (type && type->size)
			buffer_printf(&puts, "\tat = stp_put_number(at, %s(c), %u);\n",
				      field->function, type->size);
		else if (type)
			buffer_printf(&puts, "\tat = %s(at);\n", field->function);
	}
	for (size_t i = 0; halves && i < ARRAY_SIZE(stack_parts); i++)
		unit_use_part(em->u, stack_parts[i]);
	buffer_printf(out,
		      "#include \"stp_event.h\"\n"
		      "STP_LOCAL char *" START "(struct stp_context *c, u32 size)\n{\n"
		      "\tchar *at = stp_event_reserve(c, size + %u, %u);\n"
		      "\tif (!at)\n\t\treturn at;\n%s\treturn at;\n}\n",
		      size, halves, buffer_text(&puts));
}

static const struct field_type *type_of(const struct event_field *field)
{
	return field->type
		       ?: field_type_named(field->value->type == TYPE_STRING ? "string" : "s64");
}

static int64_t event_number(struct emitter *em, const struct expr *e, const char *names)
{
	struct event_parts event = event_of(em->arena, e, names);
	text_list fields = { 0 };

	vec_each(field, &event.fields)
		vec_push(em->arena, &fields, textf(em, "%s:%s", field.name, type_of(&field)->name));

	const char *list = text_list_join(em->arena, &fields, ",");
	const char *key = textf(em, "%s %s", list, event.name);
	uint32_t *number = table_get(&em->events, key);

	if (!number) {
		number = arena_new(em->arena, uint32_t);
		*number = em->events.entries.count;
		table_put(em->arena, &em->events, key, number);
		manifest_add(&em->u->manifest, "event", event.name, list, NULL);
	}
	return *number;
}

/* Where joined handlers name different events, each site holds its event's number instead. */
static const char *emit_number(struct emitter *em, const struct expr *e)
{
	const struct expr *names = kid(e, 0);

	if (names->kind == EXPR_STRING)
		return c_number(em, event_number(em, e, names->text));
	vec_each(site, &em->r.handler->sites) {
		struct expr *constant = site->constants.items[names->number];

		if (constant->kind == EXPR_STRING)
			*constant = *expr_number(em->arena, constant->span,
						 event_number(em, e, constant->text));
	}
	return textf(em, "c->site->constants[%" PRId64 "].number", names->number);
}

void emit_event(struct emitter *em, const struct expr *e)
{
	struct event_parts event = event_of(em->arena, e, "");
	const char *at = new_name(em, "at");
	text_list values = { 0 };
	struct record_size size = { 0 };

	if (!em->events.entries.count)
		declare_start(em);

	const char *number = emit_number(em, e);

	vec_each(field, &event.fields) {
		vec_push(em->arena, &values, emit_expr(em, field.value));
		size.fixed += type_of(&field)->size;
		if (!type_of(&field)->size)
			record_add_string(em, &size, values.items[field_index], false);
	}
	emit(em, "char *%s = " START "(c, %s);", at, c_record_exact(em, &size));
	emit_open(em, "if (%s)", at);
	vec_each(field, &event.fields) {
		const char *value = values.items[field_index];

		if (type_of(&field)->size)
			emit(em, "%s = stp_put_number(%s, %s, %u);", at, at, value,
			     type_of(&field)->size);
		else
			emit(em, "%s = stp_put_string(%s, %s, STP_STRING);", at, at, value);
	}
	emit(em, "stp_out_commit(c, STP_RECORD_EVENT + %s, %s);", number, at);
	emit_close(em, "");
}

void events_describe(struct emitter *em, struct buffer *manifest)
{
	const struct recording *recording = em->u->settings->recording;

	if (!recording)
		return;
	manifest_add(manifest, "option", "events", recording->lttng_names ? "lttng" : "spile",
		     NULL);
	vec_each(name, &recording->context)
		manifest_add(manifest, "context", name, context_field_named(name)->type ?: "stack",
			     NULL);
}
