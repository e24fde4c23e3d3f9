#include "translator/ir/needs.h"

#include <sys/param.h>

struct measuring {
	struct ir_needs *all;
	bool *is_measured;
	struct ir_needs *needs; /* of the routine in hand */
};

static const struct ir_needs *measure(struct measuring m, const struct ir_routine *routine);

void ir_add_needs(struct ir_needs *to, const struct ir_needs *more)
{
	to->arguments |= more->arguments;
	to->registers |= more->registers;
	to->any_argument |= more->any_argument;
	to->every_register |= more->every_register;
	to->locks |= more->locks;
	to->prints |= more->prints;
	to->does_more |= more->does_more;
	to->recurses |= more->recurses;
	to->size = MIN(to->size + more->size, UINT32_MAX);
}

static void measure_native(struct ir_needs *needs, const struct ir_step *step)
{
	const struct ir_operand *index = step->operands.items;
	bool is_argument = same_text(step->native->symbol, "stp_argument");

	needs->any_argument |= step->native->reads_arguments;
	if (!is_argument && !same_text(step->native->symbol, "stp_register_slot"))
		return;
	if (index->kind != IR_NUMBER)
		*(is_argument ? &needs->any_argument : &needs->every_register) = true;
	else
		*(is_argument ? &needs->arguments : &needs->registers) |= UINT64_C(1)
									  << index->number;
}

static bool only_saves(const struct ir_step *step)
{
	if (step->kind == IR_NATIVE)
		return same_text(step->native->symbol, "stp_register_slot");
	if (step->kind == IR_OPERATION)
		return step->operation <= IR_below_unsigned || step->operation == IR_saved ||
		       step->operation == IR_store;
	return step->kind == IR_SET;
}

static void measure_step(struct ir_step *step, void *data)
{
	struct measuring *m = data;

	m->needs->size++;
	m->needs->does_more |= !only_saves(step);
	if (step->kind == IR_NATIVE) {
		measure_native(m->needs, step);
	} else if (step->kind == IR_CALL) {
		ir_add_needs(m->needs, measure(*m, step->callee));
	} else if (step->kind == IR_C_VALUE || step->kind == IR_C_BODY) {
		m->needs->any_argument = m->needs->every_register = true;
	} else if (step->kind == IR_OPERATION) {
		m->needs->locks |= step->operation == IR_lock || step->operation == IR_lock_all ||
				   step->operation == IR_lock_own_share;
		m->needs->recurses |= step->operation == IR_nest;
		m->needs->prints |= step->operation == IR_record || step->operation == IR_event;
	}
}

/* A function that recurses is met before it is complete, but its first caller gets all. */
static const struct ir_needs *measure(struct measuring m, const struct ir_routine *routine)
{
	m.needs = &m.all[routine->number];
	if (!m.is_measured[routine->number]) {
		m.is_measured[routine->number] = true;
		m.needs->size = 0;
		ir_walk(&routine->body, measure_step, &m);
	}
	return m.needs;
}

/* A second pass gives each function of a cycle what the others need. */
const struct ir_needs *ir_measure(struct arena *arena, const struct ir_program *program)
{
	struct measuring m = { .all = arena_array(arena, struct ir_needs,
						  program->routines.count) };

	for (int pass = 0; pass < 2; pass++) {
		m.is_measured = arena_array(arena, bool, program->routines.count);
		vec_each(routine, &program->routines)
			measure(m, routine);
	}
	return m.all;
}
