/* In: types are known.  Out: each global of the user's is described for the loader, which serves it
 * as a metric: whether it only rises, and what its keys should be called. */
#include "common/formats/manifest.h"
#include "translator/analysis/analysis.h"
#include "translator/analysis/effects.h"
#include "translator/names/uses.h"
#include "translator/providers/provider.h"

#include <ctype.h>

struct export
{
	uint32_t changes, rises; /* by the code that runs between the begin and the end probes */
	const char **key_names;
};

struct survey {
	struct unit *u;
	struct export *exports; /* by the globals' ids */
	struct table seen;	/* functions */
	VEC(const struct function *) waiting;
};

static struct export *export_of(const struct survey *s, const struct expr *name)
{
	return name && name->variable->global ? &s->exports[name->variable->id] : NULL;
}

static void count_change(struct use_walk *walk, struct expr *name, const struct expr *keys,
			 unsigned use)
{
	struct export *export = export_of(walk->data, name);

	(void)keys;
	if (export && (use & USE_CHANGE))
		export->changes++;
}

static bool looks_negative(const struct expr *e)
{
	return (e->kind == EXPR_NUMBER && e->number < 0) ||
	       (e->kind == EXPR_UNARY && e->op == OP_NEGATE) ||
	       (e->kind == EXPR_TERNARY &&
		(looks_negative(kid(e, 1)) || looks_negative(kid(e, 2))));
}

/* ++, +=, or the same spelled out.  What is added is taken to be an amount, unless it looks not. */
static bool is_rise(const struct expr *e)
{
	if (e->kind != EXPR_ASSIGN)
		return e->op == OP_ADD;
	const struct expr *value = kid(e, 1);

	if (e->op == OP_NONE && value->kind == EXPR_BINARY && value->op == OP_ADD)
		return same_expr(kid(e, 0), kid(value, 0)) && !looks_negative(kid(value, 1));
	return e->op == OP_ADD && !looks_negative(value);
}

static bool survey_expr(struct expr *e, void *data)
{
	struct survey *s = data;
	struct export *export = expr_modifies(e) ? export_of(s, lvalue_name(kid(e, 0))) : NULL;

	if (export && is_rise(e))
		export->rises++;
	if (e->kind != EXPR_CALL || !e->callees)
		return true;
	vec_each(f, &e->callees->functions) {
		const char *key = arena_printf(s->u->arena, "%p", (void *)f);

		if (table_get(&s->seen, key))
			continue;
		table_put(s->u->arena, &s->seen, key, f);
		vec_push(s->u->arena, &s->waiting, f);
	}
	return true;
}

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* By now `$fd` or `name` may be a constant or a read of memory, so the script's text is asked.  The
 * name is that of the variable, the function or the last member; NULL for anything else. */
static const char *name_of_key(struct arena *arena, const struct expr *key)
{
	if (!key->span.source)
		return NULL;
	const char *at = key->span.source->text + key->span.offset;
	const char *end = at + key->span.length;
	const char *start;

	for (at += at < end && *at == '$';; at += 2) {
		for (start = at; is_name_byte(*at);)
			at++;
		if (!starts_with(at, "->"))
			break;
	}
	if (at == start || isdigit((unsigned char)*start) || (at < end && *at != '('))
		return NULL;
	return arena_strndup(arena, start, at - start);
}

static void name_keys(struct use_walk *walk, struct expr *name, const struct expr *keys,
		      unsigned use)
{
	struct export *export = export_of(walk->data, name);

	if (!export || !keys || !(use & USE_CHANGE))
		return;
	for (uint32_t i = 0; i < name->variable->global->arity; i++)
		if (!export->key_names[i])
			export->key_names[i] = name_of_key(walk->u->arena, kid(keys, i + 1));
}

static void survey_body(struct survey *s, struct stmt *body)
{
	uses_of_stmt(&(struct use_walk){ count_change, s->u, s }, body);
	uses_of_stmt(&(struct use_walk){ name_keys, s->u, s }, body);
	stmt_walk(body, survey_expr, s);
}

static void survey_handlers(struct survey *s)
{
	vec_each(h, &s->u->handlers) {
		if (h->provider->phase == PHASE_ALONE)
			continue;
		if (h->entry)
			survey_body(s, h->entry);
		survey_body(s, h->body);
	}
	vec_each(f, &s->waiting) {
		if (f->body)
			survey_body(s, f->body);
		else if (f->decl->embedded)
			uses_of_embedded(&(struct use_walk){ count_change, s->u, s },
					 f->decl->embedded);
	}
	vec_each(h, &s->u->handlers)
		if (h->provider->phase == PHASE_ALONE)
			uses_of_stmt(&(struct use_walk){ name_keys, s->u, s }, h->body);
}

static const char *type_word(enum type type)
{
	return type == TYPE_STRING ? "string" : type == TYPE_STATISTIC ? "statistic" : "long";
}

static void describe_export(struct unit *u, const struct global *global,
			    const struct export *export)
{
	const struct stp_shape *shape = &global->layout.shape;
	enum type type = global->variable.value.type;
	bool rises = type == TYPE_LONG && export->rises && export->rises == export->changes;
	text_list keys = { 0 };

	for (uint32_t i = 0; i < global->arity; i++)
		vec_push(
			u->arena, &keys,
			arena_printf(u->arena, "%s:%s",
				     export->key_names[i] ?: arena_printf(u->arena, "key%u", i + 1),
				     type_word(global->keys[i].type)));
	manifest_add(&u->manifest, "global", global->decl->name, type_word(type),
		     rises ? "rises" : "varies",
		     arena_printf(u->arena, "%u,%u,%lld,%lld,%lld", shape->kind, shape->buckets,
				  shape->low, shape->high, shape->step),
		     text_list_join(u->arena, &keys, ","), NULL);
}

void export_globals(struct unit *u)
{
	struct survey s = { .u = u, .exports = arena_array(u->arena, struct export, u->next_id) };
	uint32_t count = 0;

	vec_each(global, &u->globals)
		s.exports[global->variable.id].key_names =
			arena_array(u->arena, const char *, global->arity);
	survey_handlers(&s);
	vec_each(global, &u->globals) {
		if (global->source->origin != SOURCE_USER ||
		    (global->decl->is_private && u->settings->options.count))
			continue;
		global->export_number = ++count;
		describe_export(u, global, &s.exports[global->variable.id]);
	}
}
