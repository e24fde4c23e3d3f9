/* In: types are known.  Out: a last end probe prints each global of the user's that is written and
 * never read, so that a one-liner needs no report of its own. */
#include "runtime/include/stp_module.h"
#include "translator/library/library.h"
#include "translator/providers/provider.h"
#include "translator/typing/typing.h"

struct display {
	struct unit *u;
	struct handler *handler;
	struct global *global;
	const struct script *script;
	struct span span;
	expr_list keys;
};

static struct expr *name_of(struct display *d, struct variable *v)
{
	struct expr *e = expr_new(d->u->arena, EXPR_VARIABLE, d->span, NULL);

	e->text = v->name;
	e->variable = v;
	return e;
}

static struct expr *new_key(struct display *d)
{
	struct variable *v = arena_new(d->u->arena, struct variable);

	*v = (struct variable){ .name = "key", .id = d->u->next_id++, .reads = 1, .writes = 1 };
	vec_push(d->u->arena, &d->handler->scope.variables, v);
	return name_of(d, v);
}

static void add_keys(struct display *d, expr_list *list)
{
	vec_each(key, &d->keys)
		vec_push(d->u->arena, list, expr_clone(d->u->arena, key));
}

static struct expr *value_of(struct display *d, enum extractor extractor)
{
	struct expr *e = name_of(d, &d->global->variable);

	if (d->keys.count) {
		e = expr_new(d->u->arena, EXPR_INDEX, d->span, e, NULL);
		add_keys(d, &e->kids);
	}
	if (extractor != EXTRACT_NONE) {
		e = expr_new(d->u->arena, EXPR_EXTRACT, d->span, e, NULL);
		e->extractor = extractor;
	}
	return e;
}

/* Prints the name and keys, then `rest` with a value for each of `count` extractors. */
static struct stmt *print_line(struct display *d, const char *rest, const enum extractor *values,
			       size_t count)
{
	struct arena *arena = d->u->arena;
	struct expr *e = expr_new(arena, EXPR_PRINT, d->span, NULL);
	struct print *print = arena_new(arena, struct print);
	text_list keys = { 0 };

	for (uint32_t i = 0; i < d->keys.count; i++)
		vec_push(arena, &keys, d->global->keys[i].type == TYPE_STRING ? "\"%s\"" : "%d");
	print->format =
		arena_printf(arena, "%s%s%s%s%s\n", d->global->decl->name, keys.count ? "[" : "",
			     text_list_join(arena, &keys, ","), keys.count ? "]" : "", rest);
	print->displays = d->global->export_number;
	e->print = print;
	add_keys(d, &e->kids);
	for (size_t i = 0; i < count; i++)
		vec_push(arena, &e->kids, value_of(d, values[i]));
	return stmt_of_expr(arena, e);
}

static struct stmt *with_histogram(struct display *d, struct stmt *line)
{
	struct arena *arena = d->u->arena;
	struct stmt *both = stmt_new(arena, STMT_BLOCK, d->span);
	struct expr *e = expr_new(
		arena, EXPR_PRINT, d->span,
		expr_new(arena, EXPR_HIST_LOG, d->span, value_of(d, EXTRACT_NONE), NULL), NULL);

	if (!d->u->settings->shows_histograms)
		return line;
	e->print = arena_new(arena, struct print);
	vec_push(arena, &both->body, line);
	vec_push(arena, &both->body, stmt_of_expr(arena, e));
	return both;
}

static struct stmt *print_value(struct display *d)
{
	static const enum extractor all[] = { EXTRACT_COUNT, EXTRACT_MIN, EXTRACT_MAX, EXTRACT_SUM,
					      EXTRACT_AVG };
	static const enum extractor plain = EXTRACT_NONE;
	const struct variable *v = &d->global->variable;
	struct arena *arena = d->u->arena;

	if (v->value.type == TYPE_STRING)
		return print_line(d, "=\"%s\"", &plain, 1);
	if (v->value.type == TYPE_LONG)
		return print_line(d, v->target_type ? "=%#x" : "=%d", &plain, 1);
	struct stmt *s = stmt_new(arena, STMT_IF, d->span);

	vec_push(arena, &s->exprs, value_of(d, EXTRACT_COUNT));
	vec_push(arena, &s->body,
		 with_histogram(d, print_line(d, " @count=%d @min=%d @max=%d @sum=%d @avg=%d", all,
					      ARRAY_SIZE(all))));
	vec_push(arena, &s->body, print_line(d, " @count=0x0", NULL, 0));
	return s;
}

/* Each key that is a stack is named under its row. */
static struct stmt *print_row(struct display *d)
{
	struct arena *arena = d->u->arena;
	struct array_survey survey = survey_array(arena, d->script, d->global->decl->name);
	struct stmt *block = stmt_new(arena, STMT_BLOCK, d->span);

	vec_push(arena, &block->body, print_value(d));
	vec_each(kind, &survey.key_kinds) {
		if (kind == KEY_PLAIN || kind_index >= d->keys.count ||
		    d->global->keys[kind_index].type != TYPE_STRING)
			continue;
		struct expr *e = unit_call_runtime(
			d->u, d->span,
			kind == KEY_USER_STACK ? RUNTIME_print_usyms : RUNTIME_print_syms,
			expr_clone(arena, d->keys.items[kind_index]), NULL);

		vec_each(part, &e->runtime->parts)
			unit_use_part(d->u, part);
		vec_push(arena, &block->body, stmt_of_expr(arena, e));
	}
	return block;
}

static struct stmt *print_global(struct display *d)
{
	struct arena *arena = d->u->arena;

	if (!d->global->arity)
		return print_value(d);
	struct stmt *s = stmt_new(arena, STMT_FOREACH, d->span);
	struct foreach *loop = arena_new(arena, struct foreach);

	*loop = (struct foreach){ .key_count = d->global->arity, .order = SORT_DESCENDING };
	while (d->keys.count < d->global->arity)
		vec_push(arena, &d->keys, new_key(d));
	s->loop = loop;
	vec_push(arena, &s->exprs, name_of(d, &d->global->variable));
	add_keys(d, &s->exprs);
	vec_push(arena, &s->body, print_row(d));
	d->global->has_sorted_walk = true;
	return s;
}

static struct global *unread_global(struct unit *u, const struct script *script,
				    const struct global_decl *decl)
{
	struct global *global = library_global(u, script->source, decl->name);

	return global->reached && global->variable.writes && !global->variable.reads ? global
										     : NULL;
}

static void add_last_site(struct unit *u, struct handler *h)
{
	struct site *site = arena_new(u->arena, struct site);

	h->provider = script_providers[0];
	*site = (struct site){
		.provider = h->provider,
		.point = "end",
		.name = "end",
		.at = { STP_AT_PHASE, .phase.when = STP_PHASE_END },
		.order = INT64_MAX,
	};
	vec_push(u->arena, &h->sites, site);
}

void display_unread_globals(struct unit *u)
{
	struct handler *h = arena_new(u->arena, struct handler);

	if (u->settings->hide_unread_globals)
		return;
	h->body = stmt_new(u->arena, STMT_BLOCK, (struct span){ 0 });
	vec_each(script, &u->scripts) {
		if (script->source->origin != SOURCE_USER)
			continue;
		vec_each(decl, &script->globals) {
			struct display d = { u, h, unread_global(u, script, decl), script,
					     .span = decl->span };

			if (d.global)
				vec_push(u->arena, &h->body->body, print_global(&d));
		}
	}
	if (!h->body->body.count)
		return;
	add_last_site(u, h);
	h->unlimited = true;
	h->id = u->handlers.count;
	vec_push(u->arena, &u->handlers, h);
	infer_handler(u, h);
	if (u->settings->shows_histograms)
		lay_out_statistics(u);
}
