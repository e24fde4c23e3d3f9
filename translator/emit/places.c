/* Reading, writing and deleting variables and the elements of arrays. */
#include "translator/emit/emit.h"
#include "translator/passes/uses.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *variable_name(struct emitter *em, const struct variable *v)
{
	int length = 0;

	while (length < 32 && (isalnum((unsigned char)v->name[length]) || v->name[length] == '_'))
		length++;
	return textf(em, "v%u_%.*s", v->id, length, v->name);
}

static struct variable *variable_of(const struct expr *place)
{
	return place_name((struct expr *)place)->variable;
}

static bool is_split(const struct variable *v)
{
	return v->global && v->global->sharing == SHARING_SPLIT;
}

const char *layout_of(struct emitter *em, const struct expr *place)
{
	const struct global *global = variable_of(place)->global;

	return global->layout.words ? textf(em, "&%s_layout", global_name(em, global)) : "STP_NULL";
}

const char *locked_key(struct emitter *em, const struct global *global, uint32_t index)
{
	return textf(em, "%s_key%u", global_name(em, global), index);
}

/* A hot handler keeps to the keys whose shard it locked.  Working them out again could lead to
 * another shard: a second thread can rename this one, and so change execname(). */
text_list emit_keys(struct emitter *em, const struct expr *place)
{
	const struct global *global = variable_of(place)->global;
	bool is_locked = global && global->sharing == SHARING_SHARDED && em->r.handler &&
			 em->r.handler->provider->phase == PHASE_HOT;
	text_list keys = { 0 };

	for (uint32_t i = 1; i < place->kids.count; i++)
		vec_push(em->arena, &keys,
			 is_locked && !expr_is_histogram(kid(place, 0))
				 ? locked_key(em, global, i - 1)
				 : emit_expr(em, kid(place, i)));
	return keys;
}

const char *saved_place(struct emitter *em, const struct variable *v)
{
	return textf(em, "((struct saved%u *)c->saved)->%s", em->r.handler->id,
		     variable_name(em, v));
}

static bool is_saved_text(const struct expr *place)
{
	return place->kind == EXPR_VARIABLE && place->variable->storage == STORAGE_SAVED &&
	       place->type == TYPE_STRING;
}

/* The whole value of a scalar, as a C lvalue. */
static const char *scalar(struct emitter *em, const struct expr *place)
{
	const struct variable *v = place->variable;

	if (v->storage == STORAGE_SAVED)
		return saved_place(em, v);
	if (!v->global)
		return variable_name(em, v);
	const char *g = global_name(em, v->global);

	if (is_split(v))
		emit(em, "stp_gather_all((s64 *)&%s, %" PRIu64 ", %s);", g, v->global->own_offset,
		     layout_of(em, place));
	return g;
}

/* The row with those keys, or none; with `make`, a new row or an error. */
static const char *emit_row(struct emitter *em, const struct expr *place, const text_list *keys,
			    bool make)
{
	const char *g = global_name(em, variable_of(place)->global);
	const char *row = new_name(em, "row");

	emit(em, "struct %s_row *%s = %s_%s(%s);", g, row, g, make ? "make" : "find",
	     c_list(em, make ? "c" : NULL, keys));
	if (make)
		emit_raise_if(em, place->span, textf(em, "!%s", row), NULL);
	return row;
}

static const char *emit_whole_row(struct emitter *em, const struct expr *place,
				  const text_list *keys, bool make)
{
	const char *row = emit_row(em, place, keys, make);
	const struct variable *v = variable_of(place);

	if (is_split(v))
		emit(em, "stp_map_gather(&%s, (void *)%s);", global_name(em, v->global), row);
	return row;
}

static const char *keep(struct emitter *em, const struct expr *place, const char *value)
{
	if (place->type == TYPE_STRING && em->r.strings_may_change)
		value = c_copy(em, take_slots(em, 1), place->origin, value, place->origin);
	return emit_temporary(em, place->type, "%s", value);
}

const char *emit_read(struct emitter *em, const struct expr *place)
{
	if (is_saved_text(place))
		return emit_temporary(em, TYPE_STRING, "stp_saved_text(&%s)", scalar(em, place));
	if (place->kind == EXPR_VARIABLE)
		return keep(em, place, scalar(em, place));
	text_list keys = emit_keys(em, place);
	const char *row = emit_whole_row(em, place, &keys, false);

	return keep(em, place,
		    textf(em, "%s ? %s->value : %s", row, row,
			  place->type == TYPE_STRING ? "\"\"" : "0"));
}

const char *emit_statistic(struct emitter *em, const struct expr *place)
{
	if (place->kind == EXPR_VARIABLE)
		return scalar(em, place);
	text_list keys = emit_keys(em, place);
	const char *row = emit_whole_row(em, place, &keys, false);

	return textf(em, "%s ? %s->value : (s64 *)0", row, row);
}

static bool is_local(const struct expr *place)
{
	return place->kind == EXPR_VARIABLE && (place->variable->storage == STORAGE_LOCAL ||
						place->variable->storage == STORAGE_PARAMETER);
}

/* Where a value is kept. */
struct target {
	const char *lvalue;
	const char *row; /* NULL for a scalar */
};

static struct target emit_target(struct emitter *em, const struct expr *place,
				 const text_list *keys)
{
	if (place->kind == EXPR_VARIABLE)
		return (struct target){ scalar(em, place), NULL };
	const char *row = emit_whole_row(em, place, keys, true);

	return (struct target){ textf(em, "%s->value", row), row };
}

static void store_row_string(struct emitter *em, const struct expr *place, const char *row,
			     const char *value)
{
	emit_raise_if(em, place->span,
		      textf(em, "!stp_map_set_string(c, &%s, &%s->head, %s)",
			    global_name(em, variable_of(place)->global), row, value),
		      NULL);
}

static void store(struct emitter *em, const struct expr *place, const char *to, const char *value,
		  enum stp_origin origin)
{
	if (place->type != TYPE_STRING)
		emit(em, "%s = %s;", to, value);
	else if (is_saved_text(place))
		emit(em, "if (!stp_save_text(c, &%s, %s, %d)) goto done;", to, value,
		     place->origin == STP_MARKED);
	else if (is_local(place))
		emit(em, "%s = %s;", to,
		     c_copy(em, slot_at(em, place->variable->slot), place->origin, value, origin));
	else
		emit(em, "%s;", c_copy(em, to, place->origin, value, origin));
}

void emit_set_variable(struct emitter *em, const struct expr *variable, const char *value,
		       enum stp_origin origin)
{
	store(em, variable, scalar(em, variable), value, origin);
}

static bool mentions(const struct expr *e, const struct variable *v)
{
	vec_each(child, &e->kids)
		if (mentions(child, v))
			return true;
	return e->kind == EXPR_EMBEDDED || (e->kind == EXPR_VARIABLE && e->variable == v);
}

/* A literal needs no copy, and a new string can be built right in the variable's slot, unless
 * the old value is still wanted: by the expression, or by a `catch` after it fails. */
static bool emit_quick_string(struct emitter *em, const struct expr *place,
			      const struct expr *value)
{
	bool is_literal = value->kind == EXPR_STRING || value->kind == EXPR_CONSTANT;
	bool is_new = value->kind == EXPR_CALL || value->kind == EXPR_RUNTIME ||
		      value->kind == EXPR_PRINT || value->kind == EXPR_BINARY;

	if (!is_local(place) || place->type != TYPE_STRING ||
	    !(is_literal || (is_new && !em->r.in_try && !mentions(value, place->variable))))
		return false;
	const char *built = emit_expr_into(em, value, slot_at(em, place->variable->slot));

	emit(em, "%s = %s;", variable_name(em, place->variable), built);
	return true;
}

static const char *addition(struct emitter *em, const struct expr *e, const char *to,
			    const char *value)
{
	if (e->op == OP_SAMPLE)
		return textf(em, "stp_stat_add(%s, %s, %s);", to, layout_of(em, kid(e, 0)), value);
	return textf(em, "%s %s= %s;", to, op_name(e->op), value);
}

/* To a split global, it goes to this CPU's share. */
static void emit_add(struct emitter *em, const struct expr *e, const text_list *keys,
		     const char *value)
{
	const struct expr *place = kid(e, 0);
	const struct global *global = variable_of(place)->global;
	const char *star = e->op == OP_SAMPLE ? "" : "*";

	if (!is_split(variable_of(place))) {
		emit(em, "%s", addition(em, e, emit_target(em, place, keys).lvalue, value));
		return;
	}
	if (place->kind == EXPR_VARIABLE) {
		const char *own =
			textf(em, "%s(s64 *)(c->own + %" PRIu64 ")", star, global->own_offset);

		emit(em, "%s", addition(em, e, own, value));
		return;
	}
	const char *g = global_name(em, global);
	const char *share = new_name(em, "share");

	emit(em, "s64 *%s = %s_share(%s);", share, g, c_list(em, "c", keys));
	emit_open(em, "if (stp_likely(%s))", share);
	emit(em, "%s", addition(em, e, textf(em, "%s%s", star, share), value));
	emit_else(em);
	emit(em, "%s_add_slowly(%s, %s(u64)%s);", g, c_list(em, "c", keys),
	     e->op == OP_SUBTRACT ? "-" : "", value);
	emit_check(em, place->span);
	emit_close(em, "");
}

const char *emit_modify(struct emitter *em, const struct expr *e, bool value_wanted)
{
	const struct expr *place = kid(e, 0);

	if (e->op == OP_NONE && !value_wanted && emit_quick_string(em, place, kid(e, 1)))
		return "0";
	text_list keys = emit_keys(em, place);
	const char *value = e->kind == EXPR_ASSIGN ? emit_expr(em, kid(e, 1)) : "1LL";

	if (expr_only_adds(e, value_wanted)) {
		emit_add(em, e, &keys, value);
		return value;
	}
	struct target target = emit_target(em, place, &keys);
	const char *to = target.lvalue;

	if (target.row && place->type == TYPE_STRING) {
		if (e->op == OP_CONCAT)
			value = emit_temporary(em, TYPE_STRING, "%s",
					       c_join(em, take_slots(em, 1), place->origin, to,
						      place->origin, value, kid(e, 1)->origin));
		store_row_string(em, place, target.row, value);
		return value;
	}
	if (e->op == OP_NONE) {
		store(em, place, to, value, origin_in_c(kid(e, 1)));
		return value;
	}
	if (e->op == OP_CONCAT) {
		const char *into = is_local(place) ? slot_at(em, place->variable->slot) : to;
		const char *joined = c_join(em, into, place->origin, to, place->origin, value,
					    kid(e, 1)->origin);

		if (is_local(place))
			emit(em, "%s = %s;", to, joined);
		else
			emit(em, "%s;", joined);
		return value_wanted ? keep(em, place, to) : "0";
	}
	const char *before = emit_temporary(em, TYPE_LONG, "%s", to);
	const char *after = emit_arithmetic(em, e, before, value);

	emit(em, "%s = %s;", to, after);
	return e->kind == EXPR_POSTFIX ? before : after;
}

const char *emit_slice(struct emitter *em, struct expr *const *keys, uint32_t count)
{
	text_list values = { 0 };
	uint32_t given = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (keys[i]->kind == EXPR_WILDCARD)
			continue;
		const char *value = emit_expr(em, keys[i]);

		vec_push(em->arena, &values,
			 textf(em, "[%u].%s = %s", i, c_member(keys[i]->type), value));
		given |= 1U << i;
	}
	if (!given)
		return "(struct stp_slice){ STP_NULL, 0 }";
	const char *name = new_name(em, "keys");

	emit(em, "const union stp_value %s[] = { %s };", name, c_list(em, NULL, &values));
	return textf(em, "(struct stp_slice){ %s, %#x }", name, given);
}

const char *emit_in(struct emitter *em, const struct expr *e)
{
	const struct global *global = variable_of(e)->global;

	if (expr_has_wildcard(e)) {
		const char *slice = emit_slice(em, e->kids.items + 1, e->kids.count - 1);
		const char *found = emit_temporary(em, TYPE_LONG, "stp_map_has_slice(c, &%s, %s)",
						   global_name(em, global), slice);

		emit_check(em, e->span);
		return found;
	}
	text_list keys = emit_keys(em, e);

	if (expr_is_histogram(kid(e, 0)))
		return emit_temporary(em, TYPE_LONG, "(u64)%s < %u", keys.items[0],
				      global->layout.shape.buckets);
	return emit_temporary(em, TYPE_LONG, "!!%s", emit_row(em, e, &keys, false));
}

void emit_delete(struct emitter *em, const struct expr *place)
{
	const struct global *global = variable_of(place)->global;

	if (global && global->arity && (place->kind == EXPR_VARIABLE || expr_has_wildcard(place))) {
		uint32_t count = place->kind == EXPR_INDEX ? global->arity : 0;
		const char *slice = emit_slice(em, count ? place->kids.items + 1 : NULL, count);

		emit(em, "stp_map_remove_slice(c, &%s, %s);", global_name(em, global), slice);
		emit_check(em, place->span);
	} else if (place->kind == EXPR_INDEX) {
		text_list keys = emit_keys(em, place);

		emit(em, "%s_remove(%s);", global_name(em, global), c_list(em, "c", &keys));
	} else if (variable_of(place)->value.type == TYPE_STATISTIC) {
		const char *whole = scalar(em, place);

		emit(em, "__builtin_memset(%s, 0, sizeof(%s));", whole, whole);
	} else {
		emit_set_variable(em, place, place->type == TYPE_STRING ? "\"\"" : "0", STP_OWN);
	}
}
