/* Typed events as records: see STP_RECORD_EVENT. */
#include "translator/expand/events.h"

#include "common/formats/manifest.h"
#include "translator/lower/lowerer.h"

unsigned event_marks(const struct unit *u)
{
	unsigned marks = 0;

	if (u->settings->recording)
		vec_each(name, &u->settings->recording->context) {
			const struct runtime_operation *operation =
				context_field_named(name)->operation;

			marks |= operation ? operation->marks & MARK_REGISTERS
					   : MARK_REGISTERS | MARK_SLOW;
		}
	return marks;
}

static void settle_context(struct lowerer *l)
{
	static const char *const stack_parts[] = { "stacks", "objects", "unwind", "interpreters" };

	vec_each(name, &l->u->settings->recording->context) {
		const struct context_field *field = context_field_named(name);
		const struct field_type *type = field_type_named(field->type);

		l->program->context_stacks |= field->half;
		if (type)
			vec_push(l->arena, &l->program->context,
				 ((struct ir_context_field){ field->operation->symbol,
							     type->size }));
	}
	for (size_t i = 0; l->program->context_stacks && i < ARRAY_SIZE(stack_parts); i++)
		unit_use_part(l->u, stack_parts[i]);
}

static const struct field_type *type_of(const struct event_field *field)
{
	return field->type
		       ?: field_type_named(field->value->type == TYPE_STRING ? "string" : "s64");
}

static int64_t event_number(struct lowerer *l, const struct expr *e, const char *names)
{
	struct event_parts event = event_of(l->arena, e, names);
	text_list fields = { 0 };

	vec_each(field, &event.fields)
		vec_push(l->arena, &fields,
			 arena_printf(l->arena, "%s:%s", field.name, type_of(&field)->name));

	const char *list = text_list_join(l->arena, &fields, ",");
	const char *key = arena_printf(l->arena, "%s %s", list, event.name);
	uint32_t *number = table_get(&l->events, key);

	if (!number) {
		number = arena_new(l->arena, uint32_t);
		*number = l->events.entries.count;
		table_put(l->arena, &l->events, key, number);
		manifest_add(&l->u->manifest, "event", *event.name ? event.name : "row", list,
			     NULL);
	}
	return *number;
}

/* Where joined handlers name different events, each site holds its event's number instead. */
static struct ir_operand number_of(struct lowerer *l, const struct expr *e)
{
	const struct expr *names = kid(e, 0);

	if (names->kind == EXPR_STRING)
		return ir_number(event_number(l, e, names->text));
	vec_each(site, &l->r.handler->sites) {
		struct expr *constant = site->constants.items[names->number];

		if (constant->kind == EXPR_STRING)
			*constant = *expr_number(l->arena, constant->span,
						 event_number(l, e, constant->text));
	}
	return (struct ir_operand){ IR_CONSTANT, IR_LONG, .number = names->number };
}

void record_event(struct lowerer *l, const struct expr *e)
{
	struct event_parts event = event_of(l->arena, e, "");
	char *fields = arena_array(l->arena, char, event.fields.count + 1);
	ir_operand_list values = { 0 };

	if (!l->events.entries.count)
		settle_context(l);
	struct ir_operand number = number_of(l, e);

	vec_each(field, &event.fields) {
		struct ir_operand value = value_of(l, field.value);
		uint32_t size = type_of(&field)->size;

		vec_push(l->arena, &values, value);
		fields[field_index] = (char)(size ? '0' + size : IR_FIELD_STRING);
	}
	DO_WITH(l, event, &values, number, ir_data(fields));
}

void describe_context(struct lowerer *l, struct buffer *manifest)
{
	const struct recording *recording = l->u->settings->recording;

	if (!recording)
		return;
	manifest_add(manifest, "option", "events", recording->lttng_names ? "lttng" : "spile",
		     NULL);
	vec_each(name, &recording->context)
		manifest_add(manifest, "context", name, context_field_named(name)->type ?: "stack",
			     NULL);
}
