/* Follows constants and copies through a function, and drops what that makes needless.
 *
 * What is known of a register that is assigned once holds wherever it is used.  What is known of
 * any other holds only along a run of blocks that each have one way in. */
#include "translator/bytecode/flow.h"
#include "translator/bytecode/optimise.h"

#include <string.h>

enum {
	MOST_ROUNDS = 6,
	NEAR = 30000,
	REMEMBERED = 1024, /* computations, by their hash */
};

struct knowledge {
	uint32_t assignments, version;

	/* The step that last set it, and the versions of that step's registers */
	const struct code_step *step;
	uint32_t run, versions[2];

	/* It is not 0 in the blocks that this one dominates, or in that run */
	const struct code_block *nonzero_from;
	uint32_t nonzero_run;
};

struct folder {
	struct image *image;
	struct knowledge *of;
	struct code_block *block;
	uint32_t run;
	bool changed;
	struct computation {
		const struct code_step *step;
		const struct code_block *block;
	} remembered[REMEMBERED];
};

static bool is_fixed(const struct folder *f, uint32_t reg)
{
	return f->of[reg].assignments <= 1;
}

static bool has_fixed_values(const struct folder *f, const struct code_step *step)
{
	for (uint32_t i = 0; i < step->count; i++)
		if (!is_fixed(f, step->values[i].reg))
			return false;
	return true;
}

/* A step that would give the value again if it ran now; or NULL. */
static const struct code_step *source_of(const struct folder *f, struct code_value value)
{
	const struct knowledge *k = &f->of[value.reg];

	if (!k->step || (is_fixed(f, value.reg) && has_fixed_values(f, k->step)))
		return k->step;
	for (uint32_t i = 0; i < k->step->count; i++)
		if (k->versions[i] != f->of[k->step->values[i].reg].version)
			return NULL;
	return k->run == f->run ? k->step : NULL;
}

static struct code_value resolved(const struct folder *f, struct code_value value)
{
	const struct code_step *source = source_of(f, value);

	return source && source->kind == CODE_MOVE ? source->values[0] : value;
}

static bool is_nonzero(const struct folder *f, struct code_value value)
{
	const struct knowledge *k = &f->of[value.reg];
	const struct code_step *source = source_of(f, value);

	if (source && source->kind == CODE_COMPUTE && source->values[0].reg == CODE_FRAME &&
	    source->op == BPF_ADD)
		return true;
	return k->nonzero_run == f->run || (k->nonzero_from && is_fixed(f, value.reg) &&
					    flow_dominates(k->nonzero_from, f->block));
}

static bool fits_32_bits(const struct folder *f, struct code_value value)
{
	const struct knowledge *k = &f->of[value.reg];
	const struct code_step *source =
		is_fixed(f, value.reg) || k->run == f->run ? k->step : NULL;

	return source && (source->kind == CODE_COMPARE || source->is_narrow ||
			  (source->kind == CODE_LOAD && source->size < 8) ||
			  (source->kind == CODE_COMPUTE && source->op == BPF_RSH &&
			   !source->values[1].reg && source->values[1].number >= 32));
}

static int64_t computed(const struct code_step *step, uint64_t a, uint64_t b)
{
	uint64_t mask = step->is_narrow ? UINT32_MAX : UINT64_MAX;
	unsigned shift = b & (step->is_narrow ? 31 : 63);

	a &= mask;
	b &= mask;
	switch (step->op) {
	case BPF_ADD:
		return (int64_t)((a + b) & mask);
	case BPF_SUB:
		return (int64_t)((a - b) & mask);
	case BPF_MUL:
		return (int64_t)((a * b) & mask);
	case BPF_DIV:
		return (int64_t)(b ? a / b : 0);
	case BPF_MOD:
		return (int64_t)(b ? a % b : a);
	case BPF_AND:
		return (int64_t)(a & b);
	case BPF_OR:
		return (int64_t)(a | b);
	case BPF_XOR:
		return (int64_t)(a ^ b);
	case BPF_LSH:
		return (int64_t)(a << shift & mask);
	case BPF_RSH:
		return (int64_t)(a >> shift);
	case BPF_ARSH:
		return step->is_narrow ? (uint32_t)((int32_t)a >> shift) : (int64_t)a >> shift;
	default:
		return (int64_t)a;
	}
}

static bool holds(int op, bool is_narrow, int64_t a, int64_t b)
{
	if (is_narrow) {
		a = (int32_t)a;
		b = (int32_t)b;
	}
	switch (op) {
	case BPF_JEQ:
		return a == b;
	case BPF_JLT:
		return (uint64_t)a < (uint64_t)b;
	case BPF_JGT:
		return (uint64_t)a > (uint64_t)b;
	case BPF_JSLT:
		return a < b;
	case BPF_JSGT:
		return a > b;
	default:
		return !holds(code_opposite(op), false, a, b);
	}
}

static bool tests_for_zero(const struct code_step *step)
{
	return (step->op == BPF_JEQ || step->op == BPF_JNE) && !step->is_narrow &&
	       !step->values[1].reg && !step->values[1].number;
}

/* 1 or 0 if the outcome of a comparison is known, and else -1. */
static int outcome_of(const struct folder *f, const struct code_step *step)
{
	struct code_value a = resolved(f, step->values[0]), b = resolved(f, step->values[1]);

	if (!a.reg && !b.reg)
		return holds(step->op, step->is_narrow, a.number, b.number);
	return tests_for_zero(step) && is_nonzero(f, a) ? step->op == BPF_JNE : -1;
}

static void become_move(struct folder *f, struct code_step *step, struct code_value value)
{
	*step = code_make(f->image->arena,
			  (struct code_step){ .kind = CODE_MOVE, .result = step->result }, &value,
			  1);
	f->changed = true;
}

static void exchange_sides(struct code_step *step)
{
	struct code_value left = step->values[0];

	step->values[0] = step->values[1];
	step->values[1] = left;
}

/* Whether the value is a register plus a constant that could be the offset of a load.  A larger one
 * is the address of a table, and is better added once. */
static const struct code_step *sum_of(const struct folder *f, struct code_value value)
{
	const struct code_step *source = source_of(f, value);

	return source && source->kind == CODE_COMPUTE && source->op == BPF_ADD &&
			       !source->is_narrow && !source->values[1].reg &&
			       (uint64_t)source->values[1].number + NEAR < 2 * (uint64_t)NEAR
		       ? source
		       : NULL;
}

static void fold_with_constant(struct folder *f, struct code_step *step)
{
	struct code_value *a = &step->values[0];
	int64_t *b = &step->values[1].number;
	const struct code_step *sum = step->is_narrow ? NULL : sum_of(f, *a);
	bool is_division = step->op == BPF_DIV || step->op == BPF_MOD;

	if (step->op == BPF_LSH || step->op == BPF_RSH || step->op == BPF_ARSH)
		*b &= step->is_narrow ? 31 : 63;
	if (step->op == BPF_SUB) {
		*b = computed(step, 0, *b);
		step->op = BPF_ADD;
	}
	if (step->op == BPF_ADD && sum) {
		*b = computed(step, sum->values[1].number, *b);
		*a = sum->values[0];
	}
	if (step->op == BPF_AND && *b == UINT32_MAX) {
		step->is_narrow = true;
		*b = 0;
		step->op = BPF_OR;
	}
	if (!*b && (is_division || step->op == BPF_MUL || step->op == BPF_AND)) {
		become_move(f, step, code_number(0));
	} else if (!*b || (*b == 1 && (step->op == BPF_MUL || step->op == BPF_DIV))) {
		step->op = BPF_MOV;
		step->count = 1;
	}
}

static void fold_computation(struct folder *f, struct code_step *step)
{
	if (!step->values[0].reg && (step->count == 1 || !step->values[1].reg)) {
		become_move(f, step,
			    code_number(computed(step, step->values[0].number,
						 step->values[step->count - 1].number)));
		return;
	}
	if (!step->values[0].reg && code_commutes(step->op))
		exchange_sides(step);
	if (step->count == 2 && !step->values[1].reg)
		fold_with_constant(f, step);
	if (step->kind == CODE_COMPUTE && step->op == BPF_MOV &&
	    (!step->is_narrow || fits_32_bits(f, step->values[0])))
		become_move(f, step, step->values[0]);
}

/* A test of the result of a comparison becomes that comparison. */
static void fold_comparison(struct folder *f, struct code_step *step)
{
	if (!step->values[0].reg) {
		exchange_sides(step);
		step->op = code_mirrored(step->op);
	}
	const struct code_step *source = source_of(f, step->values[0]);

	if (source && source->kind == CODE_COMPARE && tests_for_zero(step)) {
		step->op = step->op == BPF_JNE ? source->op : code_opposite(source->op);
		step->is_narrow = source->is_narrow;
		memcpy(step->values, source->values, 2 * sizeof(*step->values));
		f->changed = true;
	}
}

static void fold_access(struct folder *f, struct code_step *step)
{
	const struct code_step *sum = sum_of(f, step->values[0]);
	uint64_t loaded = 0;

	if (sum) {
		step->offset = computed(sum, step->offset, sum->values[1].number);
		step->values[0] = sum->values[0];
	}
	if (step->values[0].reg)
		return;
	step->offset = (int64_t)((uint64_t)step->offset + step->values[0].number);
	step->values[0].number = 0;
	if (step->kind == CODE_LOAD && image_holds_constant(f->image, step->offset, step->size)) {
		memcpy(&loaded, image_at(f->image, step->offset), step->size);
		become_move(f, step, code_number((int64_t)loaded));
	}
}

static bool same_values(const struct code_step *a, const struct code_step *b)
{
	if (a->is_narrow != b->is_narrow || a->count != b->count)
		return false;
	for (uint32_t i = 0; i < a->count; i++)
		if (a->values[i].reg != b->values[i].reg ||
		    (!a->values[i].reg && a->values[i].number != b->values[i].number))
			return false;
	return true;
}

static bool same_computation(const struct code_step *a, const struct code_step *b)
{
	return a->kind == b->kind && a->op == b->op && a->callee == b->callee && same_values(a, b);
}

/* Adding a constant again costs less than keeping the sum. */
static void reuse_earlier(struct folder *f, struct code_step *step)
{
	uint64_t hash = step->op + (uintptr_t)step->callee;

	if (!step->result || !has_fixed_values(f, step) ||
	    (step->kind == CODE_COMPUTE && step->op == BPF_ADD && !step->values[1].reg))
		return;
	for (uint32_t i = 0; i < step->count; i++)
		hash = (hash + (step->values[i].reg ?: (uint64_t)step->values[i].number)) *
		       0x9e3779b97f4a7c15;
	struct computation *earlier = &f->remembered[(hash >> 32) % REMEMBERED];

	if (earlier->step && same_computation(earlier->step, step) &&
	    flow_dominates(earlier->block, f->block))
		become_move(f, step, code_read(earlier->step->result));
	else if (is_fixed(f, step->result))
		*earlier = (struct computation){ step, f->block };
}

static void note_result(struct folder *f, const struct code_step *step)
{
	struct knowledge *k = &f->of[step->result];
	bool is_repeatable = step->kind >= CODE_MOVE && step->kind <= CODE_LOAD;

	for (uint32_t i = 0; is_repeatable && i < step->count; i++)
		k->versions[i] = f->of[step->values[i].reg].version;
	k->version++;
	k->step = is_repeatable ? step : NULL;
	k->run = f->run;
	k->nonzero_run = 0;
}

static void fold_step(struct folder *f, struct code_step *step)
{
	for (uint32_t i = 0; i < step->count; i++)
		step->values[i] = resolved(f, step->values[i]);
	if (step->kind == CODE_COMPUTE)
		fold_computation(f, step);
	else if (step->kind == CODE_COMPARE || step->kind == CODE_BRANCH)
		fold_comparison(f, step);
	else if (step->kind >= CODE_LOAD && step->kind <= CODE_ATOMIC)
		fold_access(f, step);
	if (step->kind == CODE_COMPARE && outcome_of(f, step) >= 0)
		become_move(f, step, code_number(outcome_of(f, step)));
	if (step->kind == CODE_COMPUTE || step->is_steady)
		reuse_earlier(f, step);
	if (step->kind == CODE_MOVE && step->values[0].reg == step->result)
		*step = (struct code_step){ 0 };
	if (step->result)
		note_result(f, step);
}

/* 1 or 0 if a test for zero is of the result of the comparison that led here, and else -1. */
static int outcome_after(const struct folder *f, const struct code_step *test, bool is_taken)
{
	const struct code_step *came = &f->block->exit;

	if (came->kind != CODE_BRANCH || !tests_for_zero(test))
		return -1;
	struct code_value tested = resolved(f, test->values[0]);
	const struct code_step *source = source_of(f, tested);

	if (tests_for_zero(came) && tested.reg == came->values[0].reg)
		return (test->op == came->op) == is_taken;
	if (!source || source->kind != CODE_COMPARE || !same_values(source, came) ||
	    (source->op != came->op && source->op != code_opposite(came->op)))
		return -1;
	return ((source->op == came->op) == is_taken) == (test->op == BPF_JNE);
}

/* Passes over empty blocks whose way out is known on this edge. */
static struct code_block *thread(struct folder *f, struct code_block *to, bool is_taken)
{
	while (!to->steps.count && !to->starts_loop && to->exit.kind != CODE_RETURN) {
		int outcome = to->exit.kind == CODE_JUMP ? 0 : outcome_of(f, &to->exit);

		if (outcome < 0)
			outcome = outcome_after(f, &to->exit, is_taken);
		if (outcome < 0)
			break;
		struct code_block *passed = to;

		to = outcome ? to->taken : to->next;
		to->is_rare |= passed->is_rare && to->entries == 1;
		to->entries++;
		f->changed = true;
	}
	return to;
}

/* A jump to the test of a comparison's result, as `&&` and `||` make, becomes that comparison. */
static void take_over_test(struct folder *f, struct code_block *block)
{
	struct code_block *to = block->exit.kind == CODE_JUMP ? block->next : NULL;

	if (!to || to->steps.count || to->starts_loop || to->exit.kind != CODE_BRANCH ||
	    !tests_for_zero(&to->exit))
		return;
	const struct code_step *source = source_of(f, resolved(f, to->exit.values[0]));

	if (!source || source->kind != CODE_COMPARE)
		return;
	block->exit = code_make(f->image->arena, to->exit, to->exit.values, 2);
	block->next = to->next;
	block->taken = to->taken;
	block->next->entries++;
	block->taken->entries++;
	fold_step(f, &block->exit);
}

static void fold_exit(struct folder *f, struct code_block *block)
{
	take_over_test(f, block);
	int outcome = block->exit.kind == CODE_BRANCH ? outcome_of(f, &block->exit) : -1;

	if (outcome >= 0 || (block->taken && block->taken == block->next)) {
		block->next = outcome > 0 ? block->taken : block->next;
		block->taken = NULL;
		block->exit = (struct code_step){ .kind = CODE_JUMP };
		f->changed = true;
	}
	if (block->taken)
		block->taken = thread(f, block->taken, true);
	if (block->next)
		block->next = thread(f, block->next, false);
}

static void enter_block(struct folder *f, struct code_block *block)
{
	const struct code_block *from = block->entries == 1 ? block->dominator : NULL;

	f->run += !from || from != f->block;
	if (from && from->exit.kind == CODE_BRANCH && tests_for_zero(&from->exit) &&
	    block == (from->exit.op == BPF_JNE ? from->taken : from->next)) {
		f->of[from->exit.values[0].reg].nonzero_from = block;
		f->of[from->exit.values[0].reg].nonzero_run = f->run;
	}
	f->block = block;
}

static bool fold(struct image *image, struct arena *scratch, struct code_function *function)
{
	struct folder *f = arena_new(scratch, struct folder);

	f->image = image;
	f->of = arena_array(scratch, struct knowledge, function->register_count);
	vec_each(block, &function->blocks)
		vec_each(step, &block->steps)
			f->of[step.result].assignments += step.result != 0;
	vec_each(block, &function->blocks) {
		enter_block(f, block);
		code_each_step(step, block)
			fold_step(f, step);
		fold_exit(f, block);
	}
	return f->changed;
}

static bool has_no_effect(const struct code_step *step)
{
	return step->kind <= CODE_LOAD || step->kind == CODE_PARAMETER || step->kind == CODE_TASK ||
	       (step->kind == CODE_HOOK && step->op != HOOK_SENDER) || step->is_steady;
}

/* `t = a + b; x = t` becomes `x = a + b`. */
static bool is_only_moved(const struct code_step *step, const struct code_step *next,
			  const uint32_t *uses)
{
	return step->result && next->kind == CODE_MOVE && next->values[0].reg == step->result &&
	       uses[step->result] == 1;
}

static bool drop_unused(struct arena *scratch, struct code_function *f)
{
	uint32_t *uses = arena_array(scratch, uint32_t, f->register_count);
	uint32_t *assignments = arena_array(scratch, uint32_t, f->register_count);
	bool dropped = false;

	vec_each(block, &f->blocks) {
		code_each_step(step, block) {
			assignments[step->result]++;
			for (uint32_t i = 0; i < step->count; i++)
				uses[step->values[i].reg]++;
		}
	}
	for (uint32_t n = f->blocks.count; n-- > 0;) {
		struct code_block *block = f->blocks.items[n];
		struct code_step *steps = block->steps.items;
		uint32_t kept = block->steps.count;

		for (uint32_t at = kept; at-- > 0;) {
			struct code_step step = steps[at];

			step.result = uses[step.result] ? step.result : 0;
			if (!step.result && has_no_effect(&step)) {
				for (uint32_t i = 0; i < step.count; i++)
					uses[step.values[i].reg]--;
				continue;
			}
			if (kept < block->steps.count && assignments[step.result] == 1 &&
			    is_only_moved(&step, &steps[kept], uses))
				step.result = steps[kept++].result;
			steps[--kept] = step;
		}
		dropped |= kept > 0;
		block->steps.count -= kept;
		if (kept)
			memmove(steps, steps + kept, block->steps.count * sizeof(*steps));
	}
	return dropped;
}

void simplify_code(struct image *image, struct code_function *f)
{
	bool changed = true;

	for (int round = 0; changed && round < MOST_ROUNDS; round++) {
		struct arena scratch = { 0 };

		flow_tidy(image->arena, f);
		flow_rename(image->arena, &scratch, f);
		changed = fold(image, &scratch, f);
		changed |= drop_unused(&scratch, f);
		arena_free(&scratch);
	}
	flow_tidy(image->arena, f);
}
