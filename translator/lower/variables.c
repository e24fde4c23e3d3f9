/* Reading, writing and deleting variables and the elements of arrays. */
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

struct home *home_of(struct lowerer *l, const struct variable *v)
{
	return &l->homes[v->id];
}

static struct variable *variable_of(const struct expr *lvalue)
{
	return lvalue_name((struct expr *)lvalue)->variable;
}

struct ir_operand global_of_lvalue(struct lowerer *l, const struct expr *lvalue)
{
	return ir_named(home_of(l, variable_of(lvalue))->global);
}

static bool is_split(const struct expr *lvalue)
{
	const struct global *global = variable_of(lvalue)->global;

	return global && global->sharing == SHARING_SPLIT;
}

static bool is_stored(const struct expr *lvalue, enum storage storage)
{
	return lvalue->kind == EXPR_VARIABLE && lvalue->variable->storage == storage;
}

static bool is_local(const struct expr *lvalue)
{
	return is_stored(lvalue, STORAGE_LOCAL) || is_stored(lvalue, STORAGE_PARAMETER);
}

static struct ir_operand saved_offset(struct lowerer *l, const struct expr *lvalue)
{
	return ir_number((int64_t)home_of(l, lvalue->variable)->saved_offset);
}

/* A hot handler keeps to the keys whose shard it locked.  Working them out again could lead to
 * another shard: a second thread can rename this one, and so change execname(). */
static ir_operand_list keys_of(struct lowerer *l, const struct expr *lvalue)
{
	ir_operand_list keys = { 0 };

	if (lvalue->kind == EXPR_VARIABLE)
		return keys;
	vec_each(held, &l->r.locks) {
		if (held.global != variable_of(lvalue)->global || expr_is_histogram(kid(lvalue, 0)))
			continue;
		vec_each(key, &held.keys)
			vec_push(l->arena, &keys, ir_read(key));
	}
	for (uint32_t i = keys.count + 1; i < lvalue->kids.count; i++) {
		struct ir_operand key = value_of(l, kid(lvalue, i));

		vec_push(l->arena, &keys, key);
	}
	return keys;
}

/* Of a scalar that is in no register and is no string. */
static struct ir_operand scalar_words(struct lowerer *l, const struct expr *lvalue)
{
	if (is_stored(lvalue, STORAGE_SAVED))
		return DO(l, saved, saved_offset(l, lvalue));
	settle_shares(l, lvalue);
	return DO(l, scalar, global_of_lvalue(l, lvalue));
}

/* Where a local's or a global's own copy of its string is. */
static struct ir_operand scalar_room(struct lowerer *l, const struct expr *lvalue)
{
	if (is_local(lvalue))
		return slot_room(l, home_of(l, lvalue->variable)->slot);
	return DO(l, scalar_room, global_of_lvalue(l, lvalue));
}

/* With all of its value.  It may be none, unless it is to be made. */
static struct ir_operand row_of(struct lowerer *l, const struct expr *lvalue,
				const ir_operand_list *keys, bool make)
{
	settle_shares(l, lvalue);
	struct ir_operand array = global_of_lvalue(l, lvalue);
	struct ir_operand row = operate(l, make ? IR_make : IR_find, OPERANDS(array), keys);

	if (make)
		fail_unless(l, row, lvalue->span);
	if (is_split(lvalue))
		DO(l, gather_row, array, row);
	return row;
}

static struct ir_operand lasting(struct lowerer *l, const struct expr *lvalue,
				 struct ir_operand text)
{
	if (!l->r.strings_may_change && l->r.row_lock.kind == IR_NOTHING)
		return text;
	return copy_string(l, take_room(l, 1), lvalue->origin, text, lvalue->origin);
}

static struct ir_operand read_scalar(struct lowerer *l, const struct expr *lvalue)
{
	if (is_local(lvalue))
		return ir_read(register_with(l, ir_read(home_of(l, lvalue->variable)->reg)));
	if (lvalue->type == TYPE_STRING)
		return scalar_room(l, lvalue);
	struct ir_operand words = scalar_words(l, lvalue);

	return DO(l, load, words);
}

struct ir_operand read_lvalue(struct lowerer *l, const struct expr *lvalue)
{
	bool is_string = lvalue->type == TYPE_STRING;

	if (is_string && is_stored(lvalue, STORAGE_SAVED))
		return DO(l, saved_text, saved_offset(l, lvalue));
	if (lvalue->kind == EXPR_VARIABLE)
		return is_string ? lasting(l, lvalue, read_scalar(l, lvalue))
				 : read_scalar(l, lvalue);
	ir_operand_list keys = keys_of(l, lvalue);

	lock_row(l, lvalue, &keys);
	struct ir_operand array = global_of_lvalue(l, lvalue),
			  row = row_of(l, lvalue, &keys, false);
	struct ir_operand value = is_string ? lasting(l, lvalue, DO(l, row_text, array, row))
					    : DO(l, row_long, array, row);

	unlock_row(l);
	return value;
}

struct ir_operand statistic_of(struct lowerer *l, const struct expr *lvalue)
{
	if (lvalue->kind == EXPR_VARIABLE)
		return scalar_words(l, lvalue);
	ir_operand_list keys = keys_of(l, lvalue);
	struct ir_operand row = row_of(l, lvalue, &keys, false);

	return DO(l, row_statistic, global_of_lvalue(l, lvalue), row);
}

/* Of a long or a statistic that is about to change. */
static struct ir_operand words_to_change(struct lowerer *l, const struct expr *lvalue,
					 const ir_operand_list *keys)
{
	if (lvalue->kind == EXPR_VARIABLE)
		return scalar_words(l, lvalue);
	struct ir_operand row = row_of(l, lvalue, keys, true);

	return DO(l, row_words, global_of_lvalue(l, lvalue), row);
}

void set_variable(struct lowerer *l, const struct expr *variable, struct ir_operand value,
		  enum stp_origin origin)
{
	bool is_string = variable->type == TYPE_STRING;

	if (is_string && is_stored(variable, STORAGE_SAVED)) {
		jump_unless(l,
			    DO(l, save_text, saved_offset(l, variable), value,
			       ir_number(variable->origin == STP_MARKED)),
			    IR_LIKELY, l->r.done);
		return;
	}
	if (is_string)
		value = copy_string(l, scalar_room(l, variable), variable->origin, value, origin);
	if (is_local(variable)) {
		set_register(l, home_of(l, variable->variable)->reg, value);
	} else if (!is_string) {
		struct ir_operand words = scalar_words(l, variable);

		DO(l, store, words, value);
	}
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
static bool set_string_quickly(struct lowerer *l, const struct expr *lvalue,
			       const struct expr *value)
{
	bool is_literal = value->kind == EXPR_STRING || value->kind == EXPR_CONSTANT;
	bool is_new = value->kind == EXPR_CALL || value->kind == EXPR_RUNTIME ||
		      value->kind == EXPR_PRINT || value->kind == EXPR_BINARY;

	if (!is_local(lvalue) || lvalue->type != TYPE_STRING ||
	    !(is_literal || (is_new && !l->r.in_try && !mentions(value, lvalue->variable))))
		return false;
	set_register(l, home_of(l, lvalue->variable)->reg,
		     value_into(l, value, scalar_room(l, lvalue)));
	return true;
}

static void add_to_words(struct lowerer *l, const struct expr *e, struct ir_operand words,
			 struct ir_operand value)
{
	if (e->op == OP_SAMPLE)
		DO(l, sample, global_of_lvalue(l, kid(e, 0)), words, value);
	else
		DO(l, add_to, words, value);
}

/* To a split global, it goes to this CPU's share. */
static void add_to_lvalue(struct lowerer *l, const struct expr *e, const ir_operand_list *keys,
			  struct ir_operand value)
{
	const struct expr *lvalue = kid(e, 0);

	if (e->op == OP_SUBTRACT)
		value = DO(l, subtract, ir_number(0), value);
	if (!is_split(lvalue)) {
		add_to_words(l, e, words_to_change(l, lvalue, keys), value);
		return;
	}
	struct ir_operand global = global_of_lvalue(l, lvalue);

	if (lvalue->kind == EXPR_VARIABLE) {
		add_to_words(l, e, DO(l, own_share, global), value);
		return;
	}
	struct ir_operand share = DO_WITH(l, find_share, keys, global);
	struct nesting branch = open_if(l, share, IR_LIKELY);

	add_to_words(l, e, share, value);
	open_else(l, branch);
	DO_WITH(l, add_slowly, keys, global, value);
	check_errors(l, lvalue->span);
	close_nesting(l, branch);
}

static struct ir_operand modify_row_string(struct lowerer *l, const struct expr *e,
					   const ir_operand_list *keys, struct ir_operand value)
{
	const struct expr *lvalue = kid(e, 0);
	struct ir_operand array = global_of_lvalue(l, lvalue), row = row_of(l, lvalue, keys, true);

	if (e->op == OP_CONCAT) {
		struct ir_operand before = DO(l, row_text, array, row);

		value = join_strings(l, take_room(l, 1), lvalue->origin, before, lvalue->origin,
				     value, kid(e, 1)->origin);
	}
	fail_unless(l, DO(l, set_row_text, array, row, value), lvalue->span);
	return value;
}

static struct ir_operand append_to_scalar(struct lowerer *l, const struct expr *e,
					  struct ir_operand value, bool value_wanted)
{
	const struct expr *lvalue = kid(e, 0);
	struct ir_operand before = read_scalar(l, lvalue);
	struct ir_operand after = join_strings(l, scalar_room(l, lvalue), lvalue->origin, before,
					       lvalue->origin, value, kid(e, 1)->origin);

	if (is_local(lvalue))
		set_register(l, home_of(l, lvalue->variable)->reg, after);
	return value_wanted ? lasting(l, lvalue, after) : after;
}

static struct ir_operand modify_long(struct lowerer *l, const struct expr *e,
				     const ir_operand_list *keys, struct ir_operand value)
{
	const struct expr *lvalue = kid(e, 0);
	struct ir_operand words = is_local(lvalue) ? NO_OPERAND : words_to_change(l, lvalue, keys);
	struct ir_operand before = value;

	if (e->op != OP_NONE) {
		before = is_local(lvalue) ? read_scalar(l, lvalue) : DO(l, load, words);
		value = calculate(l, e, before, value);
	}
	if (is_local(lvalue))
		set_register(l, home_of(l, lvalue->variable)->reg, value);
	else
		DO(l, store, words, value);
	return e->kind == EXPR_POSTFIX ? before : value;
}

static struct ir_operand modify_with(struct lowerer *l, const struct expr *e,
				     const ir_operand_list *keys, struct ir_operand value,
				     bool value_wanted)
{
	const struct expr *lvalue = kid(e, 0);

	if (expr_only_adds(e, value_wanted) && !is_local(lvalue)) {
		add_to_lvalue(l, e, keys, value);
		return value;
	}
	if (lvalue->type != TYPE_STRING)
		return modify_long(l, e, keys, value);
	if (lvalue->kind != EXPR_VARIABLE)
		return modify_row_string(l, e, keys, value);
	if (e->op == OP_CONCAT)
		return append_to_scalar(l, e, value, value_wanted);
	set_variable(l, lvalue, value, origin_of_value(kid(e, 1)));
	return value;
}

struct ir_operand modify_lvalue(struct lowerer *l, const struct expr *e, bool value_wanted)
{
	const struct expr *lvalue = kid(e, 0);

	if (e->op == OP_NONE && !value_wanted && set_string_quickly(l, lvalue, kid(e, 1)))
		return ir_number(0);
	ir_operand_list keys = keys_of(l, lvalue);
	struct ir_operand value = e->kind == EXPR_ASSIGN ? value_of(l, kid(e, 1)) : ir_number(1);

	lock_row(l, lvalue, &keys);
	value = modify_with(l, e, &keys, value, value_wanted);
	unlock_row(l);
	return value;
}

ir_operand_list slice_of(struct lowerer *l, struct expr *const *keys, uint32_t count)
{
	ir_operand_list slice = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		struct ir_operand key =
			keys[i]->kind == EXPR_WILDCARD ? NO_OPERAND : value_of(l, keys[i]);

		vec_push(l->arena, &slice, key);
	}
	return slice;
}

struct ir_operand test_membership(struct lowerer *l, const struct expr *e)
{
	struct ir_operand array = global_of_lvalue(l, e);

	if (expr_has_wildcard(e)) {
		ir_operand_list slice = slice_of(l, e->kids.items + 1, e->kids.count - 1);

		settle_shares(l, e);
		struct ir_operand found = DO_WITH(l, has_slice, &slice, array);

		check_errors(l, e->span);
		return found;
	}
	ir_operand_list keys = keys_of(l, e);

	if (expr_is_histogram(kid(e, 0)))
		return DO(l, below_unsigned, keys.items[0],
			  ir_number(array.global->layout->shape.buckets));
	settle_shares(l, e);
	lock_row(l, e, &keys);
	struct ir_operand row = DO_WITH(l, find, &keys, array);

	unlock_row(l);
	return DO(l, has_row, row);
}

void delete_lvalue(struct lowerer *l, const struct expr *lvalue)
{
	const struct global *global = variable_of(lvalue)->global;

	if (global && global->arity &&
	    (lvalue->kind == EXPR_VARIABLE || expr_has_wildcard(lvalue))) {
		uint32_t count = lvalue->kind == EXPR_INDEX ? global->arity : 0;
		ir_operand_list slice = slice_of(l, count ? lvalue->kids.items + 1 : NULL, count);

		settle_shares(l, lvalue);
		DO_WITH(l, remove_slice, &slice, global_of_lvalue(l, lvalue));
		check_errors(l, lvalue->span);
	} else if (lvalue->kind == EXPR_INDEX) {
		ir_operand_list keys = keys_of(l, lvalue);

		settle_shares(l, lvalue);
		lock_row(l, lvalue, &keys);
		DO_WITH(l, remove, &keys, global_of_lvalue(l, lvalue));
		unlock_row(l);
	} else if (variable_of(lvalue)->value.type == TYPE_STATISTIC) {
		settle_shares(l, lvalue);
		DO(l, clear, global_of_lvalue(l, lvalue));
	} else {
		set_variable(l, lvalue, empty_value(ir_type_of(lvalue->type)), STP_OWN);
	}
}
