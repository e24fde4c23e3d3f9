/* Holds a program to the rules of ir.h, so that a back end may rely on them. */
#include "translator/ir/ir.h"

#include <string.h>

enum label_state {
	LABEL_UNSEEN,
	LABEL_AHEAD, /* in this block or one around it, and still to come */
	LABEL_PASSED,
};

struct checker {
	struct arena *arena;
	const struct ir_program *program;
	const struct ir_routine *routine;
	enum label_state *labels;
};

static bool fits(enum ir_type given, enum ir_type wanted)
{
	return given == wanted || (given == IR_ROOM && wanted == IR_STRING);
}

static bool is_own(const struct checker *c, const struct ir_register *reg)
{
	return reg->number < c->routine->registers.count &&
	       c->routine->registers.items[reg->number] == reg;
}

static const char *check_operand(const struct checker *c, const struct ir_operand *operand)
{
	if (operand->kind == IR_REGISTER && !is_own(c, operand->reg))
		return "a register is another routine's";
	if (operand->kind == IR_FRAME && (uint64_t)operand->number > c->routine->frame_size)
		return "room is outside the frame";
	if (operand->kind == IR_TEXT && operand->type == IR_STRING &&
	    (int64_t)strlen(operand->text) >= c->program->limits.string_size)
		return "a string is too long";
	return NULL;
}

static const char *check_keys(const struct ir_step *step, uint32_t first, bool is_slice)
{
	const struct ir_global *array = step->operands.items[0].global;
	uint32_t count = step->operands.count - first;

	if (!array->keys.count || (count != array->keys.count && !(is_slice && !count)))
		return "it has the wrong number of keys";
	for (uint32_t i = 0; i < count; i++) {
		const struct ir_operand *key = &step->operands.items[first + i];

		if (key->kind == IR_NOTHING
			    ? !is_slice
			    : !fits(key->type,
				    array->keys.items[i].is_string ? IR_STRING : IR_LONG))
			return "a key has the wrong type";
	}
	return NULL;
}

static const char *check_types(const struct ir_step *step, enum ir_type result, const char *wanted)
{
	uint32_t fixed = strcspn(wanted, "*k?");

	if (step->result && !fits(result, step->result->type))
		return "its result has the wrong type";
	if (step->operands.count < fixed || (!wanted[fixed] && step->operands.count > fixed))
		return "it has the wrong number of operands";
	vec_each(operand, &step->operands) {
		if (operand_index < fixed ? !fits(operand.type, (enum ir_type)wanted[operand_index])
					  : wanted[fixed] == '*' && operand.type != IR_LONG &&
						    !fits(operand.type, IR_STRING))
			return "an operand has the wrong type";
	}
	if (wanted[fixed] == 'k' || wanted[fixed] == '?')
		return check_keys(step, fixed, wanted[fixed] == '?');
	return NULL;
}

static const char *check_call(const struct checker *c, const struct ir_step *step)
{
	const struct ir_routine *callee = step->callee;
	char *wanted = arena_array(c->arena, char, callee->parameter_count + 2);

	wanted[0] = IR_ROOM;
	for (uint32_t i = 0; i < callee->parameter_count; i++)
		wanted[i + 1] = (char)callee->registers.items[i]->type;
	if (callee->kind != IR_FUNCTION || callee->may_pass != (step->passed != NULL))
		return "it does not suit its callee";
	return check_types(step, callee->result ? callee->result->type : IR_VOID, wanted);
}

static const char *check_kind(const struct checker *c, const struct ir_step *step)
{
	enum ir_type first = step->operands.count ? step->operands.items[0].type : IR_VOID;

	switch (step->kind) {
	case IR_SET:
		return check_types(step, first, (const char[]){ (char)first, '\0' });
	case IR_OPERATION:
		return check_types(step, ir_signatures[step->operation].result,
				   ir_signatures[step->operation].operands);
	case IR_NATIVE:
		return check_types(step, step->native->result, step->native->operands);
	case IR_CALL:
		return check_call(c, step);
	case IR_C_VALUE:
	case IR_C_BODY:
		return c->program->has_embedded_c ? NULL : "the program is said to have no C";
	case IR_IF:
		return first == IR_LONG || first == IR_ROW || first == IR_WORDS
			       ? NULL
			       : "its operand cannot be tested";
	case IR_GOTO:
	case IR_CHECK:
	case IR_FAIL:
		return c->labels[step->label->number] == LABEL_AHEAD
			       ? NULL
			       : "it jumps backwards, or into a block";
	case IR_LOOP:
	case IR_LABEL:
		break;
	}
	return NULL;
}

static const char *check_step(const struct checker *c, const struct ir_step *step,
			      const struct ir_step *next)
{
	vec_each(operand, &step->operands)
		if (check_operand(c, &operand))
			return check_operand(c, &operand);
	if (step->result && !is_own(c, step->result))
		return "its result is another routine's";
	if ((ir_effects(step) & IR_RAISES) &&
	    (!next || (next->kind != IR_CHECK && next->kind != IR_FAIL)))
		return "no check follows it";
	if ((ir_effects(step) & IR_TELLS) && (!next || next->kind != IR_IF))
		return "no test follows it";
	return check_kind(c, step);
}

static const char *check_block(const struct checker *c, const ir_block *block)
{
	vec_each(step, block)
		if (step->kind == IR_LABEL)
			c->labels[step->label->number] = LABEL_AHEAD;
	vec_each(step, block) {
		const char *fault = check_step(
			c, step,
			step_index + 1 < block->count ? block->items[step_index + 1] : NULL);

		if (fault) {
			AUTO_BUFFER struct buffer line = { 0 };

			ir_dump_step(step, &line);
			return arena_printf(c->arena, "in %s, at '%s': %s", c->routine->title,
					    buffer_text(&line), fault);
		}
		if (step->kind == IR_LABEL)
			c->labels[step->label->number] = LABEL_PASSED;
		if (step->kind == IR_IF || step->kind == IR_LOOP)
			fault = check_block(c, &step->body) ?: check_block(c, &step->otherwise);
		if (fault)
			return fault;
	}
	return NULL;
}

const char *ir_check(struct arena *arena, const struct ir_program *program)
{
	vec_each(routine, &program->routines) {
		struct checker c = { arena, program, routine,
				     arena_array(arena, enum label_state,
						 routine->label_count + 1) };
		const char *fault = check_block(&c, &routine->body);

		if (fault)
			return fault;
	}
	return NULL;
}
