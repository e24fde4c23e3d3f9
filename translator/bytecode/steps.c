/* The instructions of single steps. */
#include "translator/bytecode/assembly.h"

#include <stdlib.h>

/* Nearby constant addresses are reached from one pointer. */
#define PLACE_SPAN 16384

struct location {
	int base, offset;
};

void forget_all(struct emitter *e)
{
	e->masked = 0;
	e->addressed = 0;
	e->known_place = -1;
}

static void overwrite(struct emitter *e, int reg)
{
	e->masked &= ~(1U << reg);
	if (reg == R_ADDRESS || reg == e->addressed)
		e->addressed = 0;
	if (reg == R_ADDRESS)
		e->known_place = -1;
}

/* 0 unless it is in a register. */
static int register_of(const struct emitter *e, struct code_value value)
{
	return e->allocation.homes[value.reg].reg;
}

static void fetch(struct emitter *e, int to, struct code_value value)
{
	if (to && register_of(e, value) == to)
		return;
	if (register_of(e, value))
		put_move(&e->w, to, register_of(e, value));
	else if (value.reg == CODE_FRAME)
		put_load(&e->w, 8, to, R_STACK, FRAME_SLOT);
	else if (value.reg)
		put_load(&e->w, 8, to, R_FRAME, e->allocation.homes[value.reg].offset);
	else
		put_number(&e->w, to, value.number);
	overwrite(e, to);
}

static int in_register(struct emitter *e, struct code_value value, int otherwise)
{
	if (register_of(e, value))
		return register_of(e, value);
	fetch(e, otherwise, value);
	return otherwise;
}

static bool is_immediate(struct code_value value, bool is_narrow)
{
	return !value.reg && (is_narrow || value.number == (int32_t)value.number);
}

/* The register to make a result in: its own, or R_VALUE. */
static int target_of(const struct emitter *e, uint32_t result)
{
	return e->allocation.homes[result].reg ?: R_VALUE;
}

static void deliver(struct emitter *e, uint32_t result, int from)
{
	const struct home *home = &e->allocation.homes[result];

	if (home->reg) {
		put_move(&e->w, home->reg, from);
		overwrite(e, home->reg);
	} else if (result) {
		put_store(&e->w, 8, R_FRAME, home->offset, from);
	}
}

void emit_store(struct emitter *e, int size, int base, int offset, struct code_value value)
{
	if (is_immediate(value, size < 8))
		put_store_number(&e->w, size, base, offset, (int32_t)value.number);
	else
		put_store(&e->w, size, base, offset, in_register(e, value, R_VALUE));
}

static void load_result(struct emitter *e, uint32_t result, int size, int base, int offset)
{
	put_load(&e->w, size, target_of(e, result), base, offset);
	deliver(e, result, target_of(e, result));
}

void emit_result_from(struct emitter *e, uint32_t result, int offset)
{
	if (result)
		load_result(e, result, 8, R_FRAME, offset);
}

static struct location locate_constant(struct emitter *e, int64_t address)
{
	int64_t place = address / PLACE_SPAN * PLACE_SPAN;

	if (e->known_place != place) {
		put_address(&e->w, R_ADDRESS, place);
		e->addressed = 0;
		e->known_place = place;
	}
	return (struct location){ R_ADDRESS, (int)(address - place) };
}

/* A pointer that is valid is the same once masked, so that is done in its own register.  The
 * verifier must also see that an atomic operation is aligned. */
static struct location locate(struct emitter *e, const struct code_step *step)
{
	struct code_value base = step->values[0];
	int alignment = step->kind == CODE_ATOMIC ? step->size : 1, reg = register_of(e, base);
	bool is_aligned = step->offset % alignment == 0;
	bool is_near = step->offset > -FARTHEST && step->offset < FARTHEST && is_aligned;

	if (!base.reg && !base.number && is_aligned &&
	    (uint64_t)step->offset < e->machine->contexts)
		return locate_constant(e, step->offset);
	if (base.reg == CODE_FRAME && is_near)
		return (struct location){ R_FRAME, (int)step->offset };
	if (reg && is_near && alignment == 1 && e->masked >> reg & 1) {
		if (e->addressed != reg) {
			put_address(&e->w, R_ADDRESS, 0);
			put(&e->w, BPF_ALU64 | BPF_ADD | BPF_X, R_ADDRESS, reg, 0, 0);
		}
	} else {
		if (!reg || !is_near)
			fetch(e, reg = R_VALUE, base);
		if (!is_near)
			put_with(&e->w, BPF_ADD, reg, (int32_t)step->offset);
		put_masked_pointer(&e->w, R_ADDRESS, reg, alignment);
		e->masked |= reg ? 1U << reg : 0;
	}
	e->addressed = reg;
	e->known_place = -1;
	return (struct location){ R_ADDRESS, is_near ? (int)step->offset : 0 };
}

static void emit_move(struct emitter *e, const struct code_step *step)
{
	const struct home *home = &e->allocation.homes[step->result];

	if (home->reg)
		fetch(e, home->reg, step->values[0]);
	else
		emit_store(e, 8, R_FRAME, home->offset, step->values[0]);
}

static void emit_computation(struct emitter *e, const struct code_step *step)
{
	struct code_value a = step->values[0], b = step->values[step->count - 1];
	int code = (step->is_narrow ? BPF_ALU : BPF_ALU64) | step->op;
	int to = target_of(e, step->result);

	if (step->op == BPF_MOV) {
		put(&e->w, code | BPF_X, to, in_register(e, a, R_VALUE), 0, 0);
		deliver(e, step->result, to);
		return;
	}
	if (to && register_of(e, b) == to && register_of(e, a) != to) {
		if (code_commutes(step->op)) {
			b = a;
			a = step->values[1];
		} else {
			to = R_VALUE;
		}
	}
	fetch(e, to, a);
	if (is_immediate(b, step->is_narrow))
		put(&e->w, code, to, 0, 0, (int32_t)b.number);
	else
		put(&e->w, code | BPF_X, to, in_register(e, b, to ? R_VALUE : R_ADDRESS), 0, 0);
	deliver(e, step->result, to);
}

void emit_test(struct emitter *e, const struct code_step *step, int op, uint32_t label)
{
	int code = (step->is_narrow ? BPF_JMP32 : BPF_JMP) | op;
	int left = in_register(e, step->values[0], R_VALUE);
	struct code_value right = step->values[1];

	if (is_immediate(right, step->is_narrow))
		put_branch(&e->w, code, left, 0, (int32_t)right.number, label);
	else
		put_branch(&e->w, code | BPF_X, left,
			   in_register(e, right, left ? R_VALUE : R_ADDRESS), 0, label);
}

/* A comparing exchange needs a third register, and borrows one if it must. */
static void emit_atomic(struct emitter *e, const struct code_step *step)
{
	struct location at = locate(e, step);
	int reg = step->op == BPF_CMPXCHG ? register_of(e, step->values[2]) : R_VALUE;
	bool borrows = step->op == BPF_CMPXCHG && !reg;

	fetch(e, R_VALUE, step->values[1]);
	if (borrows) {
		reg = BPF_REG_4;
		emit_saves(e, live_across(e, step) & 1U << reg);
		fetch(e, reg, step->values[2]);
	}
	put_atomic(&e->w, step->op | (step->result ? BPF_FETCH : 0), step->size, at.base, at.offset,
		   reg);
	if (borrows)
		emit_reloads(e, live_across(e, step) & 1U << reg);
	deliver(e, step->result, R_VALUE);
}

unsigned live_across(const struct emitter *e, const struct code_step *step)
{
	unsigned live = 0;

	for (int reg = 0; reg < MAX_BPF_REG; reg++) {
		const uint32_t *holders = e->allocation.holders[reg];

		if (holders && holders[e->position + 1] && holders[e->position + 1] != step->result)
			live |= 1U << reg;
	}
	return live;
}

void emit_saves(struct emitter *e, unsigned registers)
{
	for (int reg = 0; reg < MAX_BPF_REG; reg++)
		if (registers >> reg & 1)
			put_store(&e->w, 8, R_FRAME, e->allocation.saves + 8 * reg, reg);
}

void emit_reloads(struct emitter *e, unsigned registers)
{
	for (int reg = 0; reg < MAX_BPF_REG; reg++)
		if (registers >> reg & 1)
			put_load(&e->w, 8, reg, R_FRAME, e->allocation.saves + 8 * reg);
	forget_all(e);
}

/* An argument that is in the register of an earlier one is taken from where it was saved. */
static void pass_values(struct emitter *e, const struct code_step *step)
{
	unsigned displaced = 0;

	for (int i = 0; i < (int)step->count; i++)
		if (register_of(e, step->values[i]) && register_of(e, step->values[i]) <= i)
			displaced |= 1U << register_of(e, step->values[i]);
	emit_saves(e, displaced & ~live_across(e, step));
	for (int i = 0; i < (int)step->count; i++) {
		int to = BPF_REG_1 + i, from = register_of(e, step->values[i]);

		if (from && from < to)
			put_load(&e->w, 8, to, R_FRAME, e->allocation.saves + 8 * from);
		else if (step->letters[i] >= 'n')
			fetch(e, to, step->values[i]);
	}
}

static void emit_helper(struct emitter *e, const struct code_step *step)
{
	struct writer *w = &e->w;

	pass_values(e, step);
	for (int i = 0, reg = BPF_REG_1; step->letters[i]; i++, reg++) {
		char letter = step->letters[i];
		enum stp_bpf_map heap = letter == 'q' ? STP_BPF_NEXT_HEAP : STP_BPF_HEAP;

		if (letter == 'p' || letter == 'q') {
			put_mask(w, reg, 1, heap);
			put_pointer(w, R_VALUE, heap, STP_BPF_GUARD);
			put(w, BPF_ALU64 | BPF_ADD | BPF_X, reg, R_VALUE, 0, 0);
		} else if (letter == 's' && step->values[i].reg) {
			put_with(w, BPF_AND, reg, STP_BPF_GUARD - 1);
		} else if (letter == 'w') {
			put_wait_of(w, reg);
		} else if (letter == 'f') {
			put_pointer(w, reg, STP_BPF_FORMAT, 0);
		} else if (letter == 't') {
			put_helper(w, BPF_FUNC_get_current_task_btf);
			put_move(w, reg, BPF_REG_0);
		} else if (letter <= '9') {
			put_map(w, reg, letter - '0');
		}
	}
	if (!step->size) {
		put_helper(w, (int)step->offset);
		return;
	}
	put(w, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, (int32_t)step->offset);
	put_load(w, step->size, R_VALUE, R_VALUE, 0);
}

/* The verifier allows no arithmetic on a pointer of the kernel's, until it has been through memory.
 */
static void make_number(struct emitter *e)
{
	put_store(&e->w, 8, R_FRAME, CODE_RESULT_OFFSET, R_VALUE);
	put_load(&e->w, 8, R_VALUE, R_FRAME, CODE_RESULT_OFFSET);
}

static void emit_hook_call(struct emitter *e, const struct code_step *step)
{
	struct writer *w = &e->w;

	if (step->op == HOOK_SENDER) {
		put_sender(w);
		return;
	}
	put_load(w, 8, BPF_REG_1, R_STACK, CONTEXT_SLOT);
	if (step->op == HOOK_BY_HELPER) {
		put_helper(w, (int)step->offset);
		return;
	}
	put_store_number(w, 8, R_STACK, SPARE_SLOT, 0);
	put_move(w, BPF_REG_2, R_STACK);
	put_with(w, BPF_ADD, BPF_REG_2, SPARE_SLOT);
	put_helper(w, BPF_FUNC_get_func_ret);
	put_load(w, 8, R_VALUE, R_STACK, SPARE_SLOT);
}

static void emit_kernel_call(struct emitter *e, const struct code_step *step)
{
	unsigned kept = live_across(e, step) & clobbered_by(step);

	emit_saves(e, kept);
	if (step->kind == CODE_HELPER) {
		emit_helper(e, step);
	} else if (step->kind == CODE_HOOK) {
		emit_hook_call(e, step);
	} else {
		put_helper(&e->w, BPF_FUNC_get_current_task_btf);
		put_load(&e->w, step->size, R_VALUE, R_VALUE, (int)step->offset);
		if (step->op)
			make_number(e);
	}
	emit_reloads(e, kept);
	deliver(e, step->result, R_VALUE);
}

static void emit_hook_word(struct emitter *e, const struct code_step *step)
{
	int to = target_of(e, step->result);

	put_load(&e->w, 8, to, R_STACK, CONTEXT_SLOT);
	if (step->op == HOOK_POINTEE)
		put_load(&e->w, 8, to, to, 0);
	if (step->op != HOOK_ADDRESS)
		put_load(&e->w, step->size ?: 8, to, to, (int)step->offset);
	deliver(e, step->result, to);
}

void emit_step(struct emitter *e, const struct code_step *step)
{
	struct location at;

	/* The second copy of a main function never starts so early, but the verifier walks there.
	 */
	if (step->kind == CODE_HOOK && !e->is_front) {
		emit_result_from(e, step->result, CODE_RESULT_OFFSET);
		return;
	}
	if (clobbered_by(step)) {
		emit_kernel_call(e, step);
		return;
	}
	switch (step->kind) {
	case CODE_MOVE:
		return emit_move(e, step);
	case CODE_COMPUTE:
		return emit_computation(e, step);
	case CODE_LOAD:
		at = locate(e, step);
		return load_result(e, step->result, step->size, at.base, at.offset);
	case CODE_STORE:
		at = locate(e, step);
		return emit_store(e, step->size, at.base, at.offset, step->values[1]);
	case CODE_ATOMIC:
		return emit_atomic(e, step);
	case CODE_PARAMETER:
		return emit_result_from(e, step->result, (int)CODE_PARAMETER_OFFSET(step->offset));
	case CODE_HOOK:
		return emit_hook_word(e, step);
	default:
		abort();
	}
}
