/* The services that a unit gives to providers and passes. */
#include "translator/unit/unit.h"

#include "common/formats/manifest.h"
#include "common/text/quote.h"
#include "translator/debuginfo/debuginfo.h"

#include <inttypes.h>
#include <string.h>

struct dbg *dbg_of(struct unit *u)
{
	if (!u->debuginfo)
		u->debuginfo = dbg_open(u->arena, u->kernel);
	return u->debuginfo;
}

void each_routine(struct unit *u, void (*visit)(struct unit *u, const struct routine *routine))
{
	vec_each(h, &u->handlers) {
		struct routine routine = { .body = h->entry, .scope = &h->scope, .handler = h };

		u->diag->script_place = h->script_place;
		if (h->entry)
			visit(u, &routine);
		routine.body = h->body;
		visit(u, &routine);
	}
	vec_each(f, &u->functions) {
		u->diag->script_place = f->script_place;
		visit(u, &(struct routine){ .body = f->body, .scope = &f->scope, .function = f });
	}
}

const struct source *span_home(struct span span)
{
	while (span.used_at)
		span = *span.used_at;
	return span.source;
}

bool span_is_users(struct span span)
{
	const struct source *home = span_home(span);

	return home && home->origin == SOURCE_USER;
}

uint32_t unit_address(struct unit *u, const char *object, const char *symbol, int64_t offset)
{
	const char *number = arena_printf(u->arena, "%" PRId64, offset);
	const char *key = arena_printf(u->arena, "%s %s %s", object, symbol, number);
	uint32_t *index = table_get(&u->addresses, key);

	if (!index) {
		index = arena_new(u->arena, uint32_t);
		*index = u->addresses.entries.count;
		table_put(u->arena, &u->addresses, key, index);
		manifest_add(&u->manifest, "address", object, symbol, number, NULL);
	}
	return *index;
}

void unit_use_part(struct unit *u, const char *name)
{
	if (!text_list_has(&u->parts, name))
		vec_push(u->arena, &u->parts, name);
}

struct expr *unit_call_runtime(struct unit *u, struct span span, enum runtime_row row, ...)
{
	struct expr *e = expr_new(u->arena, EXPR_RUNTIME, span, NULL);
	va_list arguments;

	e->runtime = &runtime_operations[row];
	e->type = e->runtime->result;
	va_start(arguments, row);
	for (struct expr *argument; (argument = va_arg(arguments, struct expr *));)
		vec_push(u->arena, &e->kids, argument);
	va_end(arguments);
	return e;
}

struct expr *unit_refine_call(struct unit *u, struct expr *call, unsigned gained, unsigned lost)
{
	struct runtime_operation *refined = arena_copy(u->arena, call->runtime, sizeof(*refined));

	refined->marks = (refined->marks | gained) & ~lost;
	call->runtime = refined;
	return call;
}

struct expr *unit_traced_string(struct unit *u, struct span span, const char *text)
{
	struct expr *e = expr_string(u->arena, span, text);

	if (quote_is_harmless(text, strlen(text)))
		return e;
	return unit_call_runtime(u, span, RUNTIME_same_text, e, NULL);
}

struct expr *unit_invalid(struct unit *u, struct span span, const char *format, ...)
{
	struct expr *e = expr_new(u->arena, EXPR_INVALID, span, NULL);
	va_list args;

	va_start(args, format);
	e->text = arena_vprintf(u->arena, format, args);
	va_end(args);
	return e;
}

struct expr *handler_save(struct unit *u, struct handler *h, struct expr *value)
{
	struct expr *saved = expr_new(u->arena, EXPR_VARIABLE, value->span, NULL);

	if (!h->entry)
		h->entry = stmt_new(u->arena, STMT_BLOCK, value->span);
	/* No script can spell a name with `@`, and that is how binding knows a saved variable. */
	saved->text = arena_printf(u->arena, "@entry%u", h->entry->body.count);
	vec_push(u->arena, &h->entry->body,
		 stmt_of_expr(u->arena, expr_assign(u->arena, expr_clone(u->arena, saved), value)));
	return saved;
}
