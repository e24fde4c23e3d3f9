/* Routines as functions of plain code.  A handler takes its context and its site's constants.  A
 * function takes the context, its part of the strings' frame, where to say that it has passed if it
 * may, and then its own parameters. */
#include "runtime/include/stp_map.h"
#include "translator/backends/bpf/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Code in line takes longer to verify, so only this many steps of the script get that. */
#define MOST_HOT_STEPS 1500

static void mark_hot(struct compiler *c, const struct ir_routine *routine);

static void mark_callee_hot(struct ir_step *step, void *c)
{
	if (step->kind == IR_CALL)
		mark_hot(c, step->callee);
}

static void mark_hot(struct compiler *c, const struct ir_routine *routine)
{
	if (c->routines[routine->number].is_hot)
		return;
	c->routines[routine->number].is_hot = true;
	ir_walk(&routine->body, mark_callee_hot, c);
}

static void consider_heat(struct compiler *c, const struct ir_routine *routine, uint64_t *left)
{
	const struct compiled_routine *compiled = routine ? &c->routines[routine->number] : NULL;

	if (!compiled || compiled->is_hot || compiled->needs.size > *left)
		return;
	*left -= compiled->needs.size;
	mark_hot(c, routine);
}

void measure_routines(struct compiler *c)
{
	const struct ir_needs *needs = ir_measure(c->arena, c->program);
	uint64_t left = MOST_HOT_STEPS;

	c->routines = arena_array(c->arena, struct compiled_routine, c->program->routines.count);
	vec_each(routine, &c->program->routines)
		c->routines[routine->number].needs = needs[routine->number];
	vec_each(part, &c->program->parts) {
		vec_each(site, &part->sites) {
			if (site.at.kind == STP_AT_PHASE || site.at.kind == STP_AT_TIMER)
				continue;
			consider_heat(c, site.handler, &left);
			consider_heat(c, site.entry, &left);
		}
	}
}

struct code_function *routine_function(struct compiler *c, const struct ir_routine *routine)
{
	struct compiled_routine *compiled = &c->routines[routine->number];

	if (!compiled->function)
		compiled->function = code_new_function(c->arena, routine->title);
	return compiled->function;
}

struct code_value operand_value(struct translation *t, const struct ir_operand *operand)
{
	switch (operand->kind) {
	case IR_NOTHING:
		break;
	case IR_NUMBER:
		return code_number(operand->number);
	case IR_TEXT:
		return code_number(image_text(&t->c->image, operand->text));
	case IR_REGISTER:
		return code_read(t->registers[operand->reg->number]);
	case IR_FRAME:
		return code_plus(&t->b, t->frame, operand->number);
	case IR_CONSTANT:
		return code_load(&t->b, 8, t->constants, 8 * operand->number);
	case IR_NAMED:
		return code_number(t->c->globals[operand->global->number].value);
	case IR_PATTERN:
		return code_number(t->c->patterns[operand->number]);
	}
	return code_number(0);
}

struct code_value list_operands(struct translation *t, const struct ir_step *step, uint32_t first,
				struct code_value room)
{
	for (uint32_t i = first; i < step->operands.count; i++)
		if (step->operands.items[i].kind != IR_NOTHING)
			code_store(&t->b, 8, room, 8 * (int64_t)(i - first),
				   operand_value(t, &step->operands.items[i]));
	return room;
}

static struct code_value translate_call(struct translation *t, const struct ir_step *step)
{
	uint32_t passed = step->passed ? t->registers[step->passed->number] : 0;
	code_value_list values = { 0 };

	vec_push(t->b.arena, &values, t->context);
	vec_each(operand, &step->operands) {
		vec_push(t->b.arena, &values, operand_value(t, &operand));
		if (!operand_index && step->callee->may_pass)
			vec_push(t->b.arena, &values, t->list);
	}
	if (passed)
		code_store(&t->b, 8, t->list, 0, code_read(passed));
	struct code_value result =
		code_call(&t->b, routine_function(t->c, step->callee),
			  t->is_hot ? WISH_IN_LINE : WISH_NONE, values.items, values.count);

	if (passed)
		code_move(&t->b, passed, code_load(&t->b, 8, t->list, 0));
	return result;
}

static struct label_blocks *blocks_of(struct translation *t, const struct ir_step *step)
{
	struct label_blocks *blocks = &t->labels[step->label->number];

	blocks->block = blocks->block ?: code_new_block(&t->b);
	return blocks;
}

/* All the errors that go to one label share the call that notes their places. */
static void translate_failure(struct translation *t, const struct ir_step *step)
{
	struct label_blocks *blocks = blocks_of(t, step);
	struct code_block *after = code_new_block(&t->b);

	if (step->kind == IR_CHECK)
		code_branch(&t->b, BPF_JEQ, code_load(&t->b, 1, t->context, CONTEXT(failed)),
			    code_number(0), after);
	t->b.block->is_rare = true;
	blocks->blaming = blocks->blaming ?: code_new_block(&t->b);
	code_move(&t->b, t->places, code_number((int64_t)step->script_place << 32 | step->place));
	code_jump(&t->b, blocks->blaming);
	code_place(&t->b, after);
}

static void translate_label(struct translation *t, const struct ir_step *step)
{
	struct label_blocks *blocks = blocks_of(t, step);

	if (blocks->blaming) {
		code_jump(&t->b, blocks->block);
		code_place(&t->b, blocks->blaming);
		LIBRARY(t, "stp_blame", t->context, code_read(t->places),
			code_compute(&t->b, BPF_RSH, code_read(t->places), code_number(32)));
	}
	code_place(&t->b, blocks->block);
}

static void translate_steps(struct translation *t, const ir_block *block);

static void translate_block(struct translation *t, const ir_block *block)
{
	uint32_t known_outside = t->searches.count;

	translate_steps(t, block);
	t->searches.count = known_outside;
}

static void translate_if(struct translation *t, const struct ir_step *step)
{
	struct code_block *otherwise = code_new_block(&t->b), *done = code_new_block(&t->b);

	code_branch(&t->b, BPF_JEQ, operand_value(t, step->operands.items), code_number(0),
		    otherwise);
	t->b.block->is_rare = step->odds == IR_UNLIKELY;
	otherwise->is_rare = step->odds == IR_LIKELY;
	translate_block(t, &step->body);
	code_jump(&t->b, done);
	code_place(&t->b, otherwise);
	translate_block(t, &step->otherwise);
	code_place(&t->b, done);
}

static void translate_loop(struct translation *t, const struct ir_step *step)
{
	struct code_block *top = code_new_block(&t->b);

	code_place(&t->b, top);
	translate_block(t, &step->body);
	code_jump(&t->b, top);
}

static void set_result(struct translation *t, const struct ir_step *step, struct code_value value)
{
	if (step->result && step->result->type != IR_WALK)
		code_move(&t->b, t->registers[step->result->number], value);
}

static void translate_step(struct translation *t, const struct ir_step *step)
{
	switch (step->kind) {
	case IR_SET:
		return set_result(t, step, operand_value(t, step->operands.items));
	case IR_OPERATION:
		return set_result(t, step, translate_operation(t, step));
	case IR_NATIVE:
		return set_result(t, step, translate_native(t, step));
	case IR_CALL:
		return set_result(t, step, translate_call(t, step));
	case IR_IF:
		return translate_if(t, step);
	case IR_LOOP:
		return translate_loop(t, step);
	case IR_LABEL:
		return translate_label(t, step);
	case IR_GOTO:
		return code_jump(&t->b, blocks_of(t, step)->block);
	case IR_CHECK:
	case IR_FAIL:
		return translate_failure(t, step);
	case IR_C_VALUE:
	case IR_C_BODY:
		abort(); /* refusals.c has seen to these */
	}
}

static void translate_steps(struct translation *t, const ir_block *block)
{
	vec_each(step, block) {
		ir_before_step(&t->searches, step);
		translate_step(t, step);
		ir_after_step(&t->searches, step);
	}
}

static void find_longest_list(struct ir_step *step, void *longest)
{
	if (step->kind == IR_OPERATION || step->kind == IR_CALL)
		*(uint32_t *)longest = MAX(*(uint32_t *)longest, step->operands.count);
}

/* A walk's register holds the address of a struct stp_walk, which its keys follow. */
static void make_registers(struct translation *t, uint32_t first_parameter)
{
	const struct ir_routine *routine = t->routine;
	uint32_t count = 0;

	vec_each(reg, &routine->registers)
		count = MAX(count, reg->number + 1);
	t->registers = arena_array(t->b.arena, uint32_t, count);
	vec_each(reg, &routine->registers) {
		struct code_value value = code_read(code_register(&t->b));

		if (reg_index < routine->parameter_count)
			value = code_parameter(&t->b, first_parameter + reg_index);
		else if (reg->type == IR_WALK)
			value = code_take_area(&t->b,
					       sizeof(struct stp_walk) + 8 * reg->slice_keys);
		t->registers[reg->number] = value.reg;
	}
}

static void translate_routine(struct compiler *c, const struct ir_routine *routine)
{
	uint32_t first_parameter = 2 + routine->may_pass, longest_list = 0;
	struct translation t = {
		.c = c,
		.b = code_start(c->arena, routine_function(c, routine),
				first_parameter + routine->parameter_count),
		.routine = routine,
		.labels = arena_array(c->arena, struct label_blocks, routine->label_count + 1),
		.is_hot = c->routines[routine->number].is_hot,
	};

	t.context = code_parameter(&t.b, 0);
	if (routine->kind == IR_FUNCTION) {
		t.frame = code_parameter(&t.b, 1);
		t.constants = code_load(&t.b, 8, code_load(&t.b, 8, t.context, CONTEXT(site)),
					offsetof(struct stp_site, constants));
	} else {
		t.frame = code_plus(&t.b, t.context, c->frame_offset);
		t.constants = code_parameter(&t.b, 1);
	}
	if (routine->may_pass)
		t.passed = code_parameter(&t.b, 2);
	t.places = code_register(&t.b);
	ir_walk(&routine->body, find_longest_list, &longest_list);
	t.list = code_take_area(&t.b, 8 * longest_list);
	make_registers(&t, first_parameter);
	translate_block(&t, &routine->body);
	if (routine->result)
		code_return(&t.b, &(struct code_value){ t.registers[routine->result->number], 0 });
}

void translate_routines(struct compiler *c)
{
	c->patterns = arena_array(c->arena, uint32_t, c->program->patterns.count);
	vec_each(pattern, &c->program->patterns)
		c->patterns[pattern_index] = image_add(&c->image, pattern.items,
						       pattern.count * sizeof(uint32_t), 8, true);
	vec_each(routine, &c->program->routines)
		translate_routine(c, routine);
}
