/* Values as text, in SystemTap's layout: $var$, $var$$, and the groups such as $$parms. */
#include "common/text/quote.h"
#include "translator/values/lvalue.h"

#include <string.h>

/* Of one sprintf(), whose arguments take kernel stack.  Longer text is joined from several. */
#define MOST_ARGUMENTS 32
#define MOST_DEPTH 16
#define MOST_VARIANT_DEPTH 6
#define MOST_ELEMENTS 8 /* of a slice */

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

static bool holds_text(const struct lvalue *lvalue)
{
	return (lvalue_is(lvalue, DBG_POINTER) || lvalue_is(lvalue, DBG_ARRAY)) &&
	       dbg_type_strip(lvalue_pointee(lvalue))->is_char;
}

static void add_quoted(struct text *t, struct lvalue lvalue)
{
	struct arena *arena = t->l->arena;
	const struct dbg_type *type = dbg_type_strip(lvalue.type);
	int64_t most = type->kind == DBG_ARRAY && type->count ? (int64_t)type->count : INT32_MAX;

	add_value(t, "%s",
		  unit_refine_call(t->l->u,
				   unit_call_runtime(t->l->u, t->span, RUNTIME_quote_string,
						     lvalue_read(t->l, lvalue),
						     expr_number(arena, t->span, most),
						     expr_number(arena, t->span, INT32_MAX),
						     expr_number(arena, t->span, 1),
						     expr_number(arena, t->span, EITHER_MEMORY),
						     NULL),
				   0, lvalue.is_user ? 0 : MARK_USER));
}

static void add_lvalue(struct text *t, struct lvalue lvalue, int depth);

/* Rust numbers the fields of a tuple. */
static bool is_tuple(const struct dbg_type *type)
{
	struct dbg_member first;

	return type->is_rusts && dbg_find_member(type, "__0", &first);
}

static void add_members(struct text *t, struct lvalue whole, int depth)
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
		if (is_tuple(whole.type))
			;
		else if (member.name)
			buffer_printf(&t->format, ".%s=", member.name);
		else if (member.is_base && type->name && !strchr(type->name, '%'))
			buffer_printf(&t->format, ".%s=", type->name);
		else
			buffer_add_text(&t->format,
					type->kind == DBG_UNION ? "<union>=" : "<struct>=");
		add_lvalue(t, lvalue_field(whole, &member), depth + 1);
	}
}

static void add_array(struct text *t, struct lvalue array, int depth)
{
	const struct dbg_type *type = dbg_type_strip(array.type);

	if (!type->count && depth) {
		buffer_add_text(&t->format, "[...]");
	} else if (holds_text(&array)) {
		add_quoted(t, array);
	} else {
		array.type = dbg_type_target(type);
		buffer_add_char(&t->format, '[');
		add_lvalue(t, array, depth + 1);
		buffer_add_text(&t->format, ", ...]");
	}
}

static struct expr *read_copy(struct text *t, struct lvalue lvalue)
{
	return lvalue_read(t->l, lvalue_copy(t->l, lvalue));
}

static struct expr *if_longer(struct text *t, const struct lvalue_span *span, int64_t count,
			      struct expr *text)
{
	return build_choice(t->l, build_with(t->l, read_copy(t, span->count), OP_GREATER, count),
			    text, expr_string(t->l->arena, t->span, ""));
}

static void add_text_span(struct text *t, const struct lvalue_span *span)
{
	struct arena *arena = t->l->arena;

	add_value(t, "%s",
		  unit_call_runtime(t->l->u, t->span, RUNTIME_quote_buffer,
				    read_copy(t, span->start), read_copy(t, span->count),
				    expr_number(arena, t->span, INT32_MAX),
				    expr_number(arena, t->span, 1), NULL));
}

/* The slices in an element stay closed, as a type may hold a slice of itself. */
static void add_slice(struct text *t, const struct lvalue_span *span)
{
	struct lowering *l = t->l;
	struct text rest = { .l = l, .span = t->span };

	buffer_add_char(&t->format, '[');
	l->in_slice = true;
	for (int64_t i = 0; i < MOST_ELEMENTS && has_room(t); i++) {
		struct lvalue element = lvalue_behind(l, lvalue_copy(l, span->start));

		element.bit_offset += i * 8 * (int64_t)dbg_type_size(element.type);
		add_value(&rest, i ? ", %s" : "%s", pretty_lvalue(l, element, 1));
		add_value(t, "%s", if_longer(t, span, i, finish(&rest)));
		rest.arguments = (expr_list){ 0 };
	}
	l->in_slice = false;
	add_value(t, "%s",
		  if_longer(t, span, MOST_ELEMENTS, expr_string(l->arena, t->span, ", ...")));
	buffer_add_char(&t->format, ']');
}

static struct expr *variant_text(const struct text *t, struct lvalue whole,
				 const struct dbg_member *variant, int depth)
{
	struct text own = { .l = t->l,
			    .span = t->span,
			    .is_deep = t->is_deep && depth < MOST_VARIANT_DEPTH };

	buffer_add_text(&own.format, variant->name ?: "?");
	if (dbg_type_members(variant->type)->count)
		add_lvalue(&own, lvalue_field(whole, variant), depth);
	return finish(&own);
}

static bool has_variants(const struct dbg_type *type)
{
	return type->is_rusts && dbg_type_members(type)->count &&
	       dbg_type_members(type)->items[0].role != DBG_PLAIN_MEMBER;
}

/* The tag comes first, unless there is only one variant. */
static void add_variant(struct text *t, struct lvalue whole, int depth)
{
	struct lowering *l = t->l;
	const dbg_member_list *members = dbg_type_members(whole.type);
	struct lvalue tag = lvalue_field(whole, &members->items[0]);
	struct expr *text = expr_string(l->arena, t->span, "?");

	vec_each(member, members)
		if (member.role == DBG_OTHER_VARIANT)
			text = variant_text(t, whole, &member, depth);
	vec_each(member, members) {
		if (member.role != DBG_VARIANT)
			continue;
		struct expr *difference =
			build_with(l, read_copy(t, tag), OP_BIT_XOR, member.value);

		text = build_choice(l, build_bits(l, difference, 0, lvalue_bits(&tag), false), text,
				    variant_text(t, whole, &member, depth));
	}
	add_value(t, "%s", text);
}

static void add_aggregate(struct text *t, struct lvalue lvalue, int depth, bool opens)
{
	const struct dbg_type *type = dbg_type_strip(lvalue.type);
	struct expr *held = pretty_interface(t->l, lvalue);

	if (held) {
		add_value(t, "%s", held);
	} else if (has_variants(type) && depth < MOST_DEPTH) {
		add_variant(t, lvalue, depth);
	} else {
		buffer_add_char(&t->format, is_tuple(type) ? '(' : '{');
		if (opens && !type->is_declaration)
			add_members(t, lvalue, depth);
		else
			buffer_add_text(&t->format, "...");
		buffer_add_char(&t->format, is_tuple(type) ? ')' : '}');
	}
}

static void add_lvalue(struct text *t, struct lvalue lvalue, int depth)
{
	const struct dbg_type *type = dbg_type_strip(lvalue.type);
	bool opens = depth == 0 || (t->is_deep && depth < MOST_DEPTH);
	struct lvalue_span span;
	bool is_span = dbg_type_is_aggregate(type) && lvalue_as_span(lvalue, &span) &&
		       !has_invalid(read_copy(t, span.start)) &&
		       !has_invalid(read_copy(t, span.count));

	lvalue = lvalue_copy(t->l, lvalue);
	if (is_span && span.is_text) {
		add_text_span(t, &span);
	} else if (is_span && opens && !t->l->in_slice) {
		add_slice(t, &span);
	} else if (dbg_type_is_aggregate(type)) {
		add_aggregate(t, lvalue, depth, opens);
	} else if (type->kind == DBG_ARRAY) {
		if (opens)
			add_array(t, lvalue, depth);
		else
			buffer_add_text(&t->format, "[...]");
	} else if (holds_text(&lvalue)) {
		add_quoted(t, lvalue);
	} else if (type->is_rusts && same_text(type->name, "()")) {
		buffer_add_text(&t->format, "()");
	} else if (type->kind == DBG_ENUM && type->is_rusts) {
		add_value(t, "%s", build_enumerator_name(t->l, type, lvalue_read(t->l, lvalue)));
	} else if (type->kind == DBG_FLOAT && lvalue.is_user) {
		add_value(t, "%s",
			  unit_call_runtime(
				  t->l->u, t->span, RUNTIME_float_text, lvalue_read(t->l, lvalue),
				  expr_number(t->l->arena, t->span, type->size == sizeof(float)),
				  NULL));
	} else if (type->kind == DBG_INTEGER || type->kind == DBG_ENUM) {
		add_value(t,
			  type->is_char && !lvalue.bit_size	      ? "'%#c'"
			  : type->is_signed || type->kind == DBG_ENUM ? "%d"
								      : "%u",
			  lvalue_read(t->l, lvalue));
	} else if (type->kind == DBG_POINTER || type->kind == DBG_REFERENCE) {
		lvalue.type = dbg_type_pointer_to(dbg_type_target(type));
		add_value(t, "%p", lvalue_read(t->l, lvalue));
	} else {
		buffer_add_char(&t->format, '?');
	}
}

static bool leads_on(const struct lvalue *lvalue)
{
	if (lvalue_is(lvalue, DBG_REFERENCE))
		return true;
	if (!lvalue_is(lvalue, DBG_POINTER) || holds_text(lvalue))
		return false;
	enum dbg_type_kind kind = dbg_type_strip(lvalue_pointee(lvalue))->kind;

	return kind != DBG_VOID && kind != DBG_FUNCTION;
}

/* One test of the whole object stands for all the reads of its members, so that a bad pointer
 * gives "ERROR" and not a run-time error. */
static struct expr *pretty_memory(struct text *t, struct lvalue lvalue)
{
	struct lowering *l = t->l;
	struct expr *assignment = build_shared(l, &lvalue.expr);
	struct lvalue bytes = lvalue_copy(l, lvalue);

	bytes.bit_size = 0;
	struct expr *is_readable = unit_refine_call(
		l->u,
		unit_call_runtime(
			l->u, t->span, RUNTIME_readable, lvalue_location(l, bytes),
			expr_number(l->arena, t->span, (int64_t)dbg_type_size(lvalue.type)),
			expr_number(l->arena, t->span, lvalue.is_user), NULL),
		0, lvalue.is_user ? 0 : MARK_USER);

	add_lvalue(t, lvalue, 0);
	return build_after(
		l, assignment,
		build_choice(l, is_readable, finish(t), expr_string(l->arena, t->span, "ERROR")),
		TYPE_STRING);
}

struct expr *pretty_lvalue(struct lowering *l, struct lvalue lvalue, int depth)
{
	struct text t = { .l = l, .span = lvalue.span, .is_deep = depth > 1 };
	bool was_quiet = l->quiet;
	struct expr *e;

	if (lvalue.kind == LVALUE_VALUE && !lvalue.type) {
		add_value(&t, lvalue.expr->type == TYPE_STRING ? "%s" : "%d", lvalue.expr);
		return lvalue.expr->kind == EXPR_INVALID ? lvalue.expr : finish(&t);
	}
	if (lvalue.kind == LVALUE_INVALID || !lvalue.type)
		return lvalue_read(l, lvalue);
	l->quiet = true;
	for (int i = 0; i < MOST_DEPTH && leads_on(&lvalue); i++)
		lvalue = lvalue_behind(l, lvalue);
	lvalue = lvalue_settle(l, lvalue);
	if (lvalue.kind == LVALUE_INVALID) {
		e = lvalue.expr;
	} else if (lvalue.kind == LVALUE_MEMORY) {
		e = pretty_memory(&t, lvalue);
	} else {
		add_lvalue(&t, lvalue, 0);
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

static void add_named(struct text *t, const char *name, struct lvalue lvalue, int depth)
{
	buffer_printf(&t->format, "%s%s=", t->format.length ? " " : "", name);
	if (depth)
		add_value(t, "%s", pretty_lvalue(t->l, lvalue, depth));
	else if (lvalue.kind != LVALUE_INVALID && lvalue.type && dbg_type_is_aggregate(lvalue.type))
		buffer_add_text(&t->format, "{...}");
	else if (lvalue_is(&lvalue, DBG_ARRAY))
		buffer_add_text(&t->format, "[...]");
	else
		add_value(t, lvalue.expr && lvalue.expr->type == TYPE_STRING ? "%s" : "%#x",
			  lvalue_read(t->l, lvalue));
}

static void add_result(struct text *t, int depth)
{
	struct lowering *l = t->l;
	const char *why;
	const struct dbg_variable *result = l->code ? dbg_return_value(l->code, &why) : NULL;

	if (!result || dbg_type_strip(result->type)->kind != DBG_VOID)
		add_named(t, "return", lvalue_of_context(l, "return", t->span), depth);
}

static void add_provided(struct text *t, int depth)
{
	const struct site *site = t->l->site;
	text_list names = { 0 };

	if (site->provider->list_variables)
		site->provider->list_variables(t->l->u, site, &names);
	vec_each(name, &names)
		if (name[0] != '$' && !same_text(name, "return"))
			add_named(t, name, lvalue_of_context(t->l, name, t->span), depth);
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
				  lvalue_of_variable(variable, variable->name, span), depth);
	l->in_group = false;
	return finish(&t);
}
