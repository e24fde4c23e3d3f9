/* What is known at each step of a hot routine, so that it does not look a key up twice.  A fact
 * holds until its block ends, or control can come from elsewhere. */
#include "translator/backends/bpf/compiler.h"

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

struct search *known_search(const struct translation *t, const struct ir_step *step)
{
	struct search *best = NULL;

	vec_each(fact, &t->facts)
		if (fact->search && has_same_keys(fact->step, step) && !(best && best->has_row))
			best = fact->search;
	return best;
}

void note_search(struct translation *t, const struct ir_step *step, const struct search *search)
{
	struct fact fact = { step, arena_copy(t->b.arena, search, sizeof(*search)) };

	vec_push(t->b.arena, &t->facts, arena_copy(t->b.arena, &fact, sizeof(fact)));
}

static bool may_move_rows(const struct ir_step *step, const struct ir_global *global)
{
	return step->kind == IR_CALL ||
	       (step->kind == IR_OPERATION &&
		(step->operation == IR_make || step->operation == IR_remove ||
		 step->operation == IR_remove_slice || step->operation == IR_unlock_shard) &&
		step->operands.items[0].global == global);
}

void forget_facts(struct translation *t)
{
	vec_each(fact, &t->facts)
		*fact = (struct fact){ 0 };
}

void follow_step(struct translation *t, const struct ir_step *step)
{
	const struct ir_register *passed = step->kind == IR_CALL ? step->passed : NULL;

	vec_each(fact, &t->facts) {
		if (fact->search &&
		    (is_among(fact->step, step->result) || is_among(fact->step, passed)))
			fact->search = NULL;
		if (fact->search && may_move_rows(step, fact->step->operands.items[0].global))
			fact->search->has_row = false;
	}
}
