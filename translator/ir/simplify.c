/* In: a program.  Out: the same, with no step that cannot be reached, no pure one whose result is
 * not used, no label that nothing jumps to, and no test of a number. */
#include "translator/ir/ir.h"

static bool is_jump(const struct ir_step *step)
{
	return step->kind == IR_GOTO || step->kind == IR_CHECK || step->kind == IR_FAIL;
}

/* Appends what can be reached, and returns whether the end can be.  Jumps only go forwards, so a
 * label's uses are known when it is met. */
static bool keep_reachable(struct arena *arena, ir_block from, ir_block *to, bool is_reached)
{
	vec_each(step, &from) {
		if (step->kind == IR_LABEL ? !step->label->uses : !is_reached)
			continue;
		if (step->kind == IR_IF && step->operands.items[0].kind == IR_NUMBER) {
			bool holds = step->operands.items[0].number;

			is_reached = keep_reachable(arena, holds ? step->body : step->otherwise, to,
						    true);
			continue;
		}
		vec_push(arena, to, step);
		is_reached = step->kind != IR_GOTO && step->kind != IR_FAIL;
		if (is_jump(step))
			step->label->uses++;
		if (step->kind != IR_IF && step->kind != IR_LOOP)
			continue;
		ir_block body = step->body, otherwise = step->otherwise;

		step->body = step->otherwise = (ir_block){ 0 };
		is_reached = keep_reachable(arena, body, &step->body, true);
		is_reached |= keep_reachable(arena, otherwise, &step->otherwise, true);
		is_reached &= step->kind == IR_IF;
	}
	return is_reached;
}

static void count_uses(struct ir_step *step, void *change)
{
	vec_each(operand, &step->operands)
		if (operand.kind == IR_REGISTER)
			operand.reg->uses += *(int *)change;
	if (step->kind == IR_CALL && step->passed)
		step->passed->uses++;
}

static bool is_useless(const struct ir_step *step)
{
	if (step->kind == IR_IF)
		return !step->body.count && !step->otherwise.count;
	return ir_effects(step) == IR_PURE && (!step->result || !step->result->uses);
}

/* Backwards, so that what only a dropped step used goes too. */
static void drop_useless(ir_block *block)
{
	uint32_t first = block->count;

	for (uint32_t i = block->count; i-- > 0;) {
		struct ir_step *step = block->items[i];

		if (step->kind == IR_IF || step->kind == IR_LOOP) {
			drop_useless(&step->otherwise);
			drop_useless(&step->body);
		}
		if (is_useless(step)) {
			count_uses(step, &(int){ -1 });
			continue;
		}
		if (step->result && !step->result->uses)
			step->result = NULL;
		block->items[--first] = step;
	}
	if (first) {
		block->items += first;
		block->room = block->count -= first;
	}
}

/* In a loop, a register's last use may have gone only after a step that sets it was kept. */
static void keep_written(struct ir_step *step, void *data)
{
	(void)data;
	if (step->result)
		step->result->uses++;
}

static void simplify_routine(struct arena *arena, struct ir_routine *routine)
{
	ir_block body = routine->body;
	uint32_t kept = 0;

	routine->body = (ir_block){ 0 };
	keep_reachable(arena, body, &routine->body, true);
	ir_walk(&routine->body, count_uses, &(int){ 1 });
	if (routine->result)
		routine->result->uses++;
	/* Embedded C may read any parameter. */
	for (uint32_t i = 0; i < routine->parameter_count; i++)
		routine->registers.items[i]->uses++;
	drop_useless(&routine->body);
	ir_walk(&routine->body, keep_written, NULL);
	vec_each(reg, &routine->registers) {
		if (reg->uses) {
			reg->number = kept;
			routine->registers.items[kept++] = reg;
		}
	}
	routine->registers.count = kept;
}

void ir_simplify(struct arena *arena, struct ir_program *program)
{
	vec_each(routine, &program->routines)
		simplify_routine(arena, routine);
}
