/* In: derived handlers.  Out: none has an @event($$vars) left.  A trial lowering for each site
 * shows which of its variables can be read there, and how wide they are. */
#include "translator/expand/events.h"

#include "runtime/include/stp_stacks.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/ir/ir.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"
#include "translator/values/values.h"

#include <inttypes.h>

const struct context_field context_fields[] = {
	{ "prio", "s32", &runtime_operations[RUNTIME_context_prio], 0 },
	{ "nice", "s32", &runtime_operations[RUNTIME_context_nice], 0 },
	{ "pid", "s32", &runtime_operations[RUNTIME_pid], 0 },
	{ "tid", "s32", &runtime_operations[RUNTIME_tid], 0 },
	{ "ppid", "s32", &runtime_operations[RUNTIME_ppid], 0 },
	{ "vpid", "s32", &runtime_operations[RUNTIME_ns_pid], 0 },
	{ "vtid", "s32", &runtime_operations[RUNTIME_ns_tid], 0 },
	{ "procname", "string", &runtime_operations[RUNTIME_execname], 0 },
	{ "uid", "u32", &runtime_operations[RUNTIME_uid], 0 },
	{ "gid", "u32", &runtime_operations[RUNTIME_gid], 0 },
	{ "cgroup", "u64", &runtime_operations[RUNTIME_context_cgroup], 0 },
	{ "preemptible", "s8", &runtime_operations[RUNTIME_context_preemptible], 0 },
	{ "interruptible", "s8", &runtime_operations[RUNTIME_context_interruptible], 0 },
	{ "callstack_kernel", NULL, NULL, STP_STACK_KERNEL },
	{ "callstack_user", NULL, NULL, STP_STACK_USER },
	{ NULL, NULL, NULL, 0 },
};

const struct context_field *context_field_named(const char *name)
{
	for (const struct context_field *field = context_fields; field->name; field++)
		if (same_text(field->name, name))
			return field;
	return NULL;
}

/* What the trial has shown of a local. */
struct finding {
	const struct field_type *type;
	bool unreadable;
};

struct trial {
	struct unit *u;
	struct table findings;
	bool unreadable; /* the expression in hand */
};

static const struct finding *finding_of(const struct trial *t, const struct expr *e)
{
	return e->kind == EXPR_VARIABLE ? table_get(&t->findings, e->text) : NULL;
}

static bool has_operand(const struct expr *e, enum op op, int64_t right)
{
	return e->kind == EXPR_BINARY && e->op == op && kid(e, 1)->kind == EXPR_NUMBER &&
	       kid(e, 1)->number == right;
}

/* A type that holds every value of a lowered expression; NULL if none is plain to see. */
static const struct field_type *native_type(const struct trial *t, const struct expr *e)
{
	if (e->native)
		return e->native;
	if (finding_of(t, e))
		return finding_of(t, e)->type;
	if (has_operand(e, OP_SHIFT_RIGHT, 32))
		return field_type_named("s32");
	if (has_operand(e, OP_BIT_AND, UINT32_MAX))
		return field_type_named("u32");
	if ((e->kind == EXPR_UNARY && e->op == OP_NOT) ||
	    (e->kind == EXPR_BINARY && e->op >= OP_EQUAL && e->op <= OP_OR))
		return field_type_named("u8");
	return NULL;
}

static bool find_unreadable(struct expr *e, void *data)
{
	struct trial *t = data;

	t->unreadable |= e->kind == EXPR_INVALID || (e->kind == EXPR_CALL && !e->callees) ||
			 (finding_of(t, e) && finding_of(t, e)->unreadable);
	return !t->unreadable;
}

static bool is_unreadable(struct trial *t, struct expr *e)
{
	t->unreadable = false;
	expr_walk(e, find_unreadable, t);
	return t->unreadable;
}

static bool note_write(struct expr *e, void *data)
{
	struct trial *t = data;

	if (!expr_modifies(e) || kid(e, 0)->kind != EXPR_VARIABLE)
		return true;
	bool is_plain = e->kind == EXPR_ASSIGN && e->op == OP_NONE;
	const struct finding *before = finding_of(t, kid(e, 0));
	struct finding now = {
		.type = is_plain ? native_type(t, kid(e, 1)) : NULL,
		.unreadable = e->kind == EXPR_ASSIGN && is_unreadable(t, kid(e, 1)),
	};

	if (before) {
		now.type = before->type == now.type ? now.type : NULL;
		now.unreadable |= before->unreadable;
	}
	table_put(t->u->arena, &t->findings, kid(e, 0)->text,
		  arena_copy(t->u->arena, &now, sizeof(now)));
	return true;
}

static bool is_address(const struct event_field *field, const struct expr *lowered)
{
	return ends_with(field->name, "_uaddr") || same_text(field->name, "filp") ||
	       same_text(field->name, "ip") ||
	       (lowered->kind == EXPR_VARIABLE && lowered->variable &&
		lowered->variable->target_type);
}

static struct handler *copy_for_site(struct unit *u, const struct handler *h, struct site *site)
{
	struct handler *copy = arena_copy(u->arena, h, sizeof(*h));

	copy->body = stmt_clone(u->arena, h->body);
	copy->sites = (site_list){ 0 };
	vec_push(u->arena, &copy->sites, site);
	return copy;
}

struct assigned {
	struct arena *arena;
	variable_list variables;
};

static bool collect_assigned(struct expr *e, void *data)
{
	struct assigned *assigned = data;
	struct variable *v = e->kind == EXPR_ASSIGN && kid(e, 0)->kind == EXPR_VARIABLE
				     ? kid(e, 0)->variable
				     : NULL;

	if (!v || v->storage != STORAGE_LOCAL || v->name[0] == '_' ||
	    variable_among(&assigned->variables, "%s", v->name))
		return true;

	/* An alias's own name is that of the event already. */
	if (!same_text(v->name, "name") || kid(e, 1)->kind != EXPR_STRING)
		vec_push(assigned->arena, &assigned->variables, v);
	return true;
}

static struct event_parts event_at(struct unit *u, const struct handler *h, struct site *site,
				   struct span span)
{
	struct handler *copy = copy_for_site(u, h, site);
	struct assigned assigned = { .arena = u->arena };
	struct trial t = { .u = u };

	bind_handler(u, copy);
	stmt_walk(copy->body, collect_assigned, &assigned);

	struct event_parts candidates = event_candidates(u, site, &assigned.variables, span);
	struct event_parts event = { .name = candidates.name };
	struct expr *tried = expr_clone(u->arena, expr_event(u->arena, span, &candidates));

	vec_push(u->arena, &copy->body->body, stmt_of_expr(u->arena, tried));
	bind_handler(u, copy);
	values_lower_handler(u, copy, site);
	stmt_walk(copy->body, note_write, &t);
	vec_each(field, &candidates.fields) {
		struct expr *lowered = kid(tried, field_index + 1);

		if (!field.type)
			field.type = native_type(&t, lowered);
		if (!field.type && is_address(&field, lowered))
			field.type = field_type_named("x64");
		if (!is_unreadable(&t, lowered))
			vec_push(u->arena, &event.fields, field);
	}
	return event;
}

static bool find_open_event(struct expr *e, void *found)
{
	if (expr_is_open_event(e))
		*(const struct expr **)found = e;
	return true;
}

struct filling {
	struct arena *arena;
	const struct expr *event;
};

static bool fill_event(struct expr *e, void *data)
{
	const struct filling *filling = data;

	if (expr_is_open_event(e))
		*e = *expr_clone(filling->arena, filling->event);
	return true;
}

/* if (!target_set_pid(pid())) next, ahead of all that the aliases do. */
static void keep_to_target(struct unit *u, struct handler *h)
{
	struct event_parts holder = { 0 };
	struct stmt *body = stmt_new(u->arena, STMT_BLOCK, h->body->span);

	event_add_text(u, &holder, "outside", "!target_set_pid(pid())");

	struct expr *outside = holder.fields.items[0].value;
	struct stmt *guard = stmt_new(u->arena, STMT_IF, outside->span);

	vec_push(u->arena, &guard->exprs, outside);
	vec_push(u->arena, &guard->body, stmt_new(u->arena, STMT_NEXT, outside->span));
	vec_push(u->arena, &body->body, guard);
	vec_push(u->arena, &body->body, h->body);
	h->body = body;
}

static bool follows_target(const struct unit *u, const struct handler *h)
{
	const struct recording *recording = u->settings->recording;

	return recording && recording->follows_target && h->provider->phase == PHASE_HOT &&
	       span_home(h->probe->span) == u->scripts.items[recording->points_script]->source;
}

/* Points that overlap, as syscall.read and syscall.* do, still make one event of a hit. */
static bool is_repeat(struct unit *u, struct table *seen, const struct site *site, const char *name)
{
	ir_at_field_list fields = ir_at_fields(u->arena, &site->at);
	const char *key = arena_printf(u->arena, "%s %s %" PRIx64, name, site->point,
				       site->code ? site->code->address : 0);

	vec_each(field, &fields)
		if (!field.text)
			key = arena_printf(u->arena, "%s %s=%" PRIx64, key, field.name,
					   field.number);
	bool found = table_get(seen, key) != NULL;

	table_put(u->arena, seen, key, seen);
	return found;
}

handler_list open_events_fill(struct unit *u, const handler_list *derived)
{
	handler_list filled = { 0 };
	struct table seen = { 0 };

	vec_each(h, derived) {
		const struct expr *open = NULL;

		stmt_walk(h->body, find_open_event, &open);
		if (!open) {
			vec_push(u->arena, &filled, h);
			continue;
		}
		u->diag->script_place = h->script_place;
		vec_each(site, &h->sites) {
			struct event_parts event = event_at(u, h, site, open->span);

			if (is_repeat(u, &seen, site, event.name))
				continue;
			struct filling filling = { u->arena,
						   expr_event(u->arena, open->span, &event) };
			struct handler *copy = copy_for_site(u, h, site);

			stmt_walk(copy->body, fill_event, &filling);
			if (follows_target(u, h))
				keep_to_target(u, copy);
			vec_push(u->arena, &filled, copy);
		}
	}
	return filled;
}

static const char *conversion_for(const struct event_field *field)
{
	static const char *const conversions[] = {
		[FIELD_SIGNED] = "%d", [FIELD_UNSIGNED] = "%u",	  [FIELD_HEX] = "%p",
		[FIELD_FLOAT] = "%p",  [FIELD_STRING] = "\"%s\"",
	};

	if (field->type)
		return conversions[field->type->kind];
	return conversions[field->value->type == TYPE_STRING ? FIELD_STRING : FIELD_SIGNED];
}

static void turn_into_row(struct unit *u, struct expr *e, const struct event_parts *row)
{
	struct print *print = arena_new(u->arena, struct print);
	text_list conversions = { 0 }, columns = { 0 };

	e->kids = (expr_list){ 0 };
	vec_each(field, &row->fields) {
		const char *conversion =
			field.value->type == TYPE_STRING ? "%s" : conversion_for(&field);

		vec_push(u->arena, &conversions, conversion);
		vec_push(u->arena, &columns,
			 arena_printf(u->arena, "%s:%s", field.name, conversion + 1));
		vec_push(u->arena, &e->kids, field.value);
	}
	print->format = arena_printf(u->arena, "%s\n", text_list_join(u->arena, &conversions, " "));
	print->columns = text_list_join(u->arena, &columns, ",");
	e->print = print;
}

static void turn_into_text(struct unit *u, struct expr *e)
{
	struct event_parts event = event_of(u->arena, e, kid(e, 0)->text);
	struct print *print = arena_new(u->arena, struct print);
	AUTO_BUFFER struct buffer format = { 0 };

	if (same_text(event.name, ROW_EVENT)) {
		turn_into_row(u, e, &event);
		return;
	}
	format_add_plain(&format, event.name);
	e->kids = (expr_list){ 0 };
	vec_each(field, &event.fields) {
		buffer_printf(&format, " %s=%s", field.name, conversion_for(&field));
		vec_push(u->arena, &e->kids, field.value);
	}
	print->format = arena_printf(u->arena, "%s\n", buffer_text(&format));
	e->print = print;
}

void event_settle(struct unit *u, struct expr *e)
{
	if (expr_is_open_event(e)) {
		diag(u->diag, DIAG_ERROR, e->span,
		     "@event($$vars) has no meaning in a function; name the fields, or move it to "
		     "the probe");
		return;
	}
	struct event_parts event = event_of(u->arena, e, "");

	vec_each(field, &event.fields)
		if (field.type &&
		    (field.type->kind == FIELD_STRING) != (field.value->type == TYPE_STRING))
			diag(u->diag, DIAG_ERROR, field.value->span,
			     "type mismatch: the field is declared %s, but its value is a %s",
			     field.type->name, type_name(field.value->type));
	if (!u->settings->recording)
		turn_into_text(u, e);
}
