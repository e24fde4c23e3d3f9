/* In: a program.  Out: the same, but a register that is known to hold a number, a text or a
 * constant of the site has given way to that.  Each look-up of a handler's whose keys are all such
 * has a memo.  What is known holds until its block ends, or control can come from elsewhere. */
#include "translator/ir/ir.h"

struct fact {
	struct ir_operand value;
	const bool *is_open; /* of the block that it was learnt in; NULL if nothing is known */
	uint32_t era;
};

struct propagation {
	struct arena *arena;
	struct ir_routine *routine;
	struct fact *facts; /* by the registers' numbers */
	uint32_t era;	    /* which each label, loop and piece of C ends */
};

static bool is_fixed(const struct ir_operand *operand)
{
	return operand->kind == IR_NUMBER || operand->kind == IR_TEXT ||
	       operand->kind == IR_CONSTANT;
}

static void use_facts(const struct propagation *p, struct ir_step *step)
{
	vec_each(operand, &step->operands) {
		const struct fact *fact =
			operand.kind == IR_REGISTER ? &p->facts[operand.reg->number] : NULL;

		if (fact && fact->is_open && *fact->is_open && fact->era == p->era)
			step->operands.items[operand_index] = fact->value;
	}
}

static void learn(struct propagation *p, const struct ir_step *step, const bool *is_open)
{
	const struct ir_register *reg = step->result;

	p->era += step->kind == IR_C_VALUE; /* it may assign to a parameter */
	if (step->kind == IR_CALL && step->passed)
		p->facts[step->passed->number].is_open = NULL;
	if (!reg)
		return;
	p->facts[reg->number].is_open = NULL;
	if (step->kind == IR_SET && is_fixed(step->operands.items) &&
	    (reg->type == IR_LONG || reg->type == IR_STRING))
		p->facts[reg->number] = (struct fact){ step->operands.items[0], is_open, p->era };
}

static void give_memo(struct propagation *p, struct ir_step *step)
{
	for (uint32_t i = 1; i < step->operands.count; i++)
		if (!is_fixed(&step->operands.items[i]))
			return;
	step->memo = ++p->routine->memo_count;
}

static void follow_block(struct propagation *p, const ir_block *block);

static void follow_steps(struct propagation *p, const ir_block *block, const bool *is_open)
{
	vec_each(step, block) {
		p->era += step->kind == IR_LOOP || step->kind == IR_LABEL;
		use_facts(p, step);
		if (step->kind == IR_IF && step->operands.items[0].kind == IR_NUMBER) {
			follow_steps(
				p, step->operands.items[0].number ? &step->body : &step->otherwise,
				is_open);
		} else if (step->kind == IR_IF || step->kind == IR_LOOP) {
			follow_block(p, &step->body);
			follow_block(p, &step->otherwise);
		} else if (step->kind == IR_OPERATION && step->operation == IR_find_share &&
			   p->routine->kind == IR_HANDLER) {
			give_memo(p, step);
		}
		learn(p, step, is_open);
	}
}

static void follow_block(struct propagation *p, const ir_block *block)
{
	bool *is_open = arena_new(p->arena, bool);

	*is_open = true;
	follow_steps(p, block, is_open);
	*is_open = false;
}

void ir_propagate(struct arena *arena, struct ir_program *program)
{
	vec_each(routine, &program->routines) {
		struct propagation p = { .arena = arena, .routine = routine };

		p.facts = arena_array(arena, struct fact, routine->registers.count + 1);
		follow_block(&p, &routine->body);
	}
}
