#include "translator/ir/searches.h"

#define MOST_SEARCHES 64 /* so that a long routine takes no longer for each step */

static bool is_among(const struct ir_step *step, const struct ir_register *reg)
{
	vec_each(operand, &step->operands)
		if (reg && operand.kind == IR_REGISTER && operand.reg == reg)
			return true;
	return false;
}

/* A string may change while the register that points to it does not. */
static bool has_same_keys(const struct ir_step *a, const struct ir_step *b)
{
	const struct ir_global *global = a->operands.items[0].global;

	if (global != b->operands.items[0].global)
		return false;
	vec_each(key, &global->keys) {
		const struct ir_operand *x = &a->operands.items[key_index + 1];
		const struct ir_operand *y = &b->operands.items[key_index + 1];

		if (key.is_string || x->kind != y->kind ||
		    (x->kind == IR_REGISTER ? x->reg != y->reg : x->number != y->number))
			return false;
	}
	return true;
}

const struct ir_search *ir_earlier_search(const ir_search_list *searches,
					  const struct ir_step *step)
{
	const struct ir_search *best = NULL;

	vec_each(search, searches)
		if (search->step && has_same_keys(search->step, step) && !(best && best->has_row))
			best = search;
	return best;
}

void ir_note_search(struct arena *arena, ir_search_list *searches, struct ir_search search)
{
	if (searches->count < MOST_SEARCHES)
		vec_push(arena, searches, arena_copy(arena, &search, sizeof(search)));
}

static bool may_move_rows(const struct ir_step *step, const struct ir_global *global)
{
	if (step->kind != IR_OPERATION)
		return step->kind == IR_CALL || step->kind == IR_C_VALUE;
	return step->operation == IR_breathe ||
	       ((step->operation == IR_make || step->operation == IR_remove ||
		 step->operation == IR_remove_slice || step->operation == IR_unlock_shard) &&
		step->operands.items[0].global == global);
}

void ir_before_step(ir_search_list *searches, const struct ir_step *step)
{
	if (step->kind == IR_LOOP || step->kind == IR_LABEL)
		vec_each(search, searches)
			search->step = NULL;
}

void ir_after_step(ir_search_list *searches, const struct ir_step *step)
{
	const struct ir_register *passed = step->kind == IR_CALL ? step->passed : NULL;

	vec_each(search, searches) {
		if (!search->step)
			continue;
		if (may_move_rows(step, search->step->operands.items[0].global))
			search->has_row = false;
		if (is_among(search->step, step->result) || is_among(search->step, passed))
			search->step = NULL;
	}
}
