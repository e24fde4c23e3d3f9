/* Values as text, in SystemTap's layout: $var$, $var$$, and the groups such as $$parms. */
#include "common/text/quote.h"
#include "translator/values/place.h"

#include <string.h>

/* Of one sprintf(), whose arguments take kernel stack.  Longer text is joined from several. */
#define MOST_ARGUMENTS 32
#define MOST_DEPTH 16

/* The `user` argument of stp_quote_string() that goes by the address. */
#define EITHER_MEMORY 2

struct text {
	struct lowering *l;
	struct span span;
	struct buffer format;
	expr_list arguments;
	struct expr *before; /* the text up to the format, or NULL */
	size_t least_before; /* it is no shorter than this */
	bool is_deep;
};

static void add_value(struct text *t, const char *conversion, struct expr *value)
{
	if (has_invalid(value)) {
		buffer_add_char(&t->format, '?');
		return;
	}
	buffer_add_text(&t->format, conversion);
	vec_push(t->l->arena, &t->arguments, value);
}

static struct expr *take_format(struct text *t)
{
	struct arena *arena = t->l->arena;

	quote_traced_end(&t->format, 0); /* the names in it are the probed program's */
	const char *format = arena_strdup(arena, buffer_text(&t->format));

	buffer_free(&t->format);
	if (!t->arguments.count)
		return expr_string(arena, t->span, format);
	if (same_text(format, "%s"))
		return t->arguments.items[0];
	struct expr *e = expr_new(arena, EXPR_PRINT, t->span, NULL);
	struct print *print = arena_new(arena, struct print);

	*print = (struct print){ .to_string = true, .format = format };
	e->print = print;
	e->kids = t->arguments;
	return e;
}

static struct expr *finish(struct text *t)
{
	struct expr *last = take_format(t);

	return t->before ? expr_binary(t->l->arena, OP_CONCAT, t->before, last) : last;
}

/* Returns false once the text is too long for a string, whatever the values are.  A conversion
 * gives at least one byte, and is written with at most three. */
static bool has_room(struct text *t)
{
	size_t least = t->least_before + t->format.length - 2 * (size_t)t->arguments.count;

	if (t->arguments.count >= MOST_ARGUMENTS) {
		t->before = finish(t);
		t->least_before = least;
		t->arguments = (expr_list){ 0 };
	}
	return least < (size_t)t->l->u->limits.string_size;
}

/* Each read needs its own copy of the address. */
static struct place copy_of(struct lowering *l, struct place place)
{
	if (place.expr)
		place.expr = expr_clone(l->arena, place.expr);
	return place;
}

static bool holds_text(const struct place *place)
{
	return (place_is(place, DBG_POINTER) || place_is(place, DBG_ARRAY)) &&
	       dbg_type_strip(place_pointee(place))->is_char;
}

static void add_quoted(struct text *t, struct place place)
{
	struct arena *arena = t->l->arena;
	const struct dbg_type *type = dbg_type_strip(place.type);
	int64_t most = type->kind == DBG_ARRAY && type->count ? (int64_t)type->count : INT32_MAX;

	add_value(t, "%s",
		  unit_refine_call(t->l->u,
				   unit_call_runtime(t->l->u, t->span, RUNTIME_quote_string,
						     place_read(t->l, place),
						     expr_number(arena, t->span, most),
						     expr_number(arena, t->span, INT32_MAX),
						     expr_number(arena, t->span, 1),
						     expr_number(arena, t->span, EITHER_MEMORY),
						     NULL),
				   0, place.is_user ? 0 : MARK_USER));
}

static void add_place(struct text *t, struct place place, int depth);

static void add_members(struct text *t, struct place whole, int depth)
{
	const char *separator = "";

	vec_each(member, dbg_type_members(whole.type)) {
		const struct dbg_type *type = dbg_type_strip(member.type);

		if (member.is_virtual || (!member.name && !dbg_type_is_aggregate(type)))
			continue;
		buffer_add_text(&t->format, separator);
		separator = ", ";
		if (!has_room(t))
			return;
		if (member.name)
			buffer_printf(&t->format, ".%s=", member.name);
		else if (member.is_base && type->name && !strchr(type->name, '%'))
			buffer_printf(&t->format, ".%s=", type->name);
		else
			buffer_add_text(&t->format,
					type->kind == DBG_UNION ? "<union>=" : "<struct>=");
		add_place(t, place_field(whole, &member), depth + 1);
	}
}

static void add_array(struct text *t, struct place array, int depth)
{
	const struct dbg_type *type = dbg_type_strip(array.type);

	if (!type->count && depth) {
		buffer_add_text(&t->format, "[...]");
	} else if (holds_text(&array)) {
		add_quoted(t, array);
	} else {
		array.type = dbg_type_target(type);
		buffer_add_char(&t->format, '[');
		add_place(t, array, depth + 1);
		buffer_add_text(&t->format, ", ...]");
	}
}

static void add_place(struct text *t, struct place place, int depth)
{
	const struct dbg_type *type = dbg_type_strip(place.type);
	bool opens = depth == 0 || (t->is_deep && depth < MOST_DEPTH);

	place = copy_of(t->l, place);
	if (dbg_type_is_aggregate(type)) {
		buffer_add_char(&t->format, '{');
		if (opens && !type->is_declaration)
			add_members(t, place, depth);
		else
			buffer_add_text(&t->format, "...");
		buffer_add_char(&t->format, '}');
	} else if (type->kind == DBG_ARRAY) {
		if (opens)
			add_array(t, place, depth);
		else
			buffer_add_text(&t->format, "[...]");
	} else if (holds_text(&place)) {
		add_quoted(t, place);
	} else if (type->kind == DBG_INTEGER || type->kind == DBG_ENUM) {
		add_value(t,
			  type->is_char && !place.bit_size	      ? "'%#c'"
			  : type->is_signed || type->kind == DBG_ENUM ? "%d"
								      : "%u",
			  place_read(t->l, place));
	} else if (type->kind == DBG_POINTER || type->kind == DBG_REFERENCE) {
		place.type = dbg_type_pointer_to(dbg_type_target(type));
		add_value(t, "%p", place_read(t->l, place));
	} else {
		buffer_add_char(&t->format, '?');
	}
}

static bool leads_on(const struct place *place)
{
	if (place_is(place, DBG_REFERENCE))
		return true;
	if (!place_is(place, DBG_POINTER) || holds_text(place))
		return false;
	enum dbg_type_kind kind = dbg_type_strip(place_pointee(place))->kind;

	return kind != DBG_VOID && kind != DBG_FUNCTION;
}

/* One test of the whole object stands for all the reads of its members, so that a bad pointer
 * gives "ERROR" and not a run-time error. */
static struct expr *pretty_memory(struct text *t, struct place place)
{
	struct lowering *l = t->l;
	struct expr *assignment = build_shared(l, &place.expr);
	struct place bytes = copy_of(l, place);

	bytes.bit_size = 0;
	struct expr *is_readable = unit_refine_call(
		l->u,
		unit_call_runtime(
			l->u, t->span, RUNTIME_readable, place_location(l, bytes),
			expr_number(l->arena, t->span, (int64_t)dbg_type_size(place.type)),
			expr_number(l->arena, t->span, place.is_user), NULL),
		0, place.is_user ? 0 : MARK_USER);

	add_place(t, place, 0);
	return build_after(
		l, assignment,
		build_choice(l, is_readable, finish(t), expr_string(l->arena, t->span, "ERROR")),
		TYPE_STRING);
}

struct expr *pretty_place(struct lowering *l, struct place place, int depth)
{
	struct text t = { .l = l, .span = place.span, .is_deep = depth > 1 };
	bool was_quiet = l->quiet;
	struct expr *e;

	if (place.kind == PLACE_VALUE && !place.type) {
		add_value(&t, place.expr->type == TYPE_STRING ? "%s" : "%d", place.expr);
		return place.expr->kind == EXPR_INVALID ? place.expr : finish(&t);
	}
	if (place.kind == PLACE_INVALID || !place.type)
		return place_read(l, place);
	l->quiet = true;
	for (int i = 0; i < MOST_DEPTH && leads_on(&place); i++)
		place = place_behind(l, place);
	place = place_settle(l, place);
	if (place.kind == PLACE_INVALID) {
		e = place.expr;
	} else if (place.kind == PLACE_MEMORY) {
		e = pretty_memory(&t, place);
	} else {
		add_place(&t, place, 0);
		e = finish(&t);
	}
	l->quiet = was_quiet;
	return e;
}

bool is_group_name(const char *name)
{
	return same_text(name, "$parms") || same_text(name, "$locals") ||
	       same_text(name, "$vars") || same_text(name, "$return");
}

static void add_named(struct text *t, const char *name, struct place place, int depth)
{
	buffer_printf(&t->format, "%s%s=", t->format.length ? " " : "", name);
	if (depth)
		add_value(t, "%s", pretty_place(t->l, place, depth));
	else if (place.kind != PLACE_INVALID && place.type && dbg_type_is_aggregate(place.type))
		buffer_add_text(&t->format, "{...}");
	else if (place_is(&place, DBG_ARRAY))
		buffer_add_text(&t->format, "[...]");
	else
		add_value(t, place.expr && place.expr->type == TYPE_STRING ? "%s" : "%#x",
			  place_read(t->l, place));
}

static void add_result(struct text *t, int depth)
{
	struct lowering *l = t->l;
	const char *why;
	const struct dbg_variable *result = l->code ? dbg_return_value(l->code, &why) : NULL;

	if (!result || dbg_type_strip(result->type)->kind != DBG_VOID)
		add_named(t, "return", place_of_context(l, "return", t->span), depth);
}

static void add_provided(struct text *t, int depth)
{
	const struct site *site = t->l->site;
	text_list names = { 0 };

	if (site->provider->list_variables)
		site->provider->list_variables(t->l->u, site, &names);
	vec_each(name, &names)
		if (name[0] != '$' && !same_text(name, "return"))
			add_named(t, name, place_of_context(t->l, name, t->span), depth);
}

struct expr *pretty_group(struct lowering *l, const char *name, int depth, struct span span)
{
	bool parameters = !same_text(name, "$locals"), locals = !same_text(name, "$parms");
	struct text t = { .l = l, .span = span };
	dbg_variable_list variables = { 0 };
	const char *why = NULL;

	if (same_text(name, "$return")) {
		if (!at_return(l))
			return unit_invalid(l->u, span,
					    "$$return is known only in a .return probe");
		add_result(&t, depth);
		return finish(&t);
	}
	if (l->code)
		variables = dbg_site_variables(l->code, locals, &why);
	if (!variables.count && parameters)
		add_provided(&t, depth);
	/* A wildcard that takes in one such function should not fail for it. */
	if (why && !t.format.length)
		buffer_add_char(&t.format, '?');
	l->in_group = true;
	vec_each(variable, &variables)
		if (variable->name && (variable->is_parameter ? parameters : locals))
			add_named(&t, variable->name,
				  place_of_variable(variable, variable->name, span), depth);
	l->in_group = false;
	return finish(&t);
}
