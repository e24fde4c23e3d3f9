/* Putting calls in line, and unrolling short loops. */
#include "translator/bytecode/optimise.h"

#include "translator/bytecode/flow.h"

#include <sys/param.h>

/* In steps */
enum {
	ALWAYS_IN_LINE = 8, /* a call takes as many */
	SHORT_FUNCTION = 120,
	LONGEST_IN_LINE = 1200,

	/* A turn of a loop leaves the program and comes back, which costs about twenty steps. */
	UNROLLED_LOOP = 64,
	MOST_COPIES = 4,
};

static struct code_value renamed(struct code_value value, uint32_t shift, uint32_t frame)
{
	if (value.reg)
		value.reg = value.reg == CODE_FRAME ? frame : value.reg + shift;
	return value;
}

/* Makes the `copy` of each block, whose edges among them lead to the copies. */
static void copy_blocks(struct arena *arena, struct code_block *const *blocks, uint32_t count,
			uint32_t shift, uint32_t frame)
{
	for (uint32_t i = 0; i < count; i++) {
		struct code_block *copy = arena_copy(arena, blocks[i], sizeof(*copy));

		if (copy->steps.count)
			copy->steps.items =
				arena_copy(arena, copy->steps.items,
					   copy->steps.count * sizeof(struct code_step));
		copy->steps.room = copy->steps.count;
		code_each_step(step, copy) {
			*step = code_make(arena, *step, step->values, step->count);
			step->result += step->result ? shift : 0;
			for (uint32_t v = 0; v < step->count; v++)
				step->values[v] = renamed(step->values[v], shift, frame);
		}
		blocks[i]->copy = copy;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct code_block *copy = blocks[i]->copy;

		if (copy->next && copy->next->copy)
			copy->next = copy->next->copy;
		if (copy->taken && copy->taken->copy)
			copy->taken = copy->taken->copy;
	}
}

static bool goes_in_line(const struct code_step *call)
{
	static const uint32_t longest[] = {
		[WISH_NONE] = ALWAYS_IN_LINE,
		[WISH_IN_LINE] = SHORT_FUNCTION,
		[WISH_WHOLE] = LONGEST_IN_LINE,
	};

	return call->kind == CODE_CALL && call->callee->is_optimised && !call->callee->has_loop &&
	       (call->callee->is_quick || call->callee->size <= longest[call->wish]);
}

/* The callee's frame starts `area` bytes below ours. */
static void put_in_line(struct builder *b, const struct code_step *call, uint32_t area)
{
	const struct code_function *callee = call->callee;
	struct code_value frame = code_plus(b, code_read(CODE_FRAME), -(int64_t)area);
	struct code_block *after = code_new_block(b);

	copy_blocks(b->arena, callee->blocks.items, callee->blocks.count,
		    b->function->register_count, frame.reg);
	b->function->register_count += callee->register_count;
	b->function->area = MAX(b->function->area, area + callee->area);
	code_jump(b, callee->blocks.items[0]->copy);
	vec_each(original, &callee->blocks) {
		struct builder inner = { b->arena, b->function, original->copy };

		code_each_step(step, inner.block)
			if (step->kind == CODE_PARAMETER)
				*step = code_make(b->arena,
						  (struct code_step){ .kind = CODE_MOVE,
								      .result = step->result },
						  &call->values[step->offset], 1);
		if (inner.block->exit.kind == CODE_RETURN) {
			if (call->result && inner.block->exit.count)
				code_move(&inner, call->result, inner.block->exit.values[0]);
			inner.block->exit = (struct code_step){ .kind = CODE_JUMP };
			inner.block->next = after;
		}
		vec_push(b->arena, &b->function->blocks, inner.block);
		original->copy = NULL;
	}
	code_place(b, after);
}

static bool inline_calls(struct arena *arena, struct code_function *f)
{
	code_block_list blocks = f->blocks;
	uint32_t area = f->area;
	bool did_any = false;

	f->blocks = (code_block_list){ 0 };
	vec_each(block, &blocks) {
		struct code_block old = *block;
		struct builder b = code_start_again(arena, f, block);

		vec_each(step, &old.steps) {
			if (goes_in_line(&step)) {
				put_in_line(&b, &step, area);
				did_any = true;
			} else {
				vec_push(arena, &b.block->steps, step);
			}
		}
		b.block->exit = old.exit;
		b.block->next = old.next;
		b.block->taken = old.taken;
	}
	return did_any;
}

/* How many blocks the loop that starts here has; 0 unless it is short, and has no call or loop in
 * it.  `size` is set to its steps. */
static uint32_t short_loop(const struct code_function *f, const struct code_block *top,
			   uint32_t *size)
{
	uint32_t count = 0, steps = 0, turns = 0;

	for (uint32_t i = top->number; i < f->blocks.count && steps <= UNROLLED_LOOP / 2; i++) {
		struct code_block *block = f->blocks.items[i];

		if (block != top && block->starts_loop)
			break;
		steps += block->steps.count + 1;
		vec_each(step, &block->steps)
			steps += step.kind == CODE_CALL ? UNROLLED_LOOP : 0;
		if (steps <= UNROLLED_LOOP / 2 && (block->next == top || block->taken == top)) {
			count = i + 1 - top->number;
			*size = steps;
			turns++;
		}
	}
	return turns ? count : 0;
}

static void retarget(struct code_block *block, struct code_block *from, struct code_block *to)
{
	block->next = block->next == from ? to : block->next;
	block->taken = block->taken == from ? to : block->taken;
}

/* The copies go after the loop.  Each turn leads to the next copy, and the last back to the top. */
static void unroll(struct arena *arena, struct code_block *const *loop, uint32_t count,
		   uint32_t copies, code_block_list *out)
{
	uint32_t first = out->count;

	for (uint32_t i = 0; i < count; i++)
		vec_push(arena, out, loop[i]);
	for (uint32_t n = 1; n < copies; n++) {
		copy_blocks(arena, loop, count, 0, CODE_FRAME);
		for (uint32_t i = 0; i < count; i++) {
			vec_push(arena, out, loop[i]->copy);
			loop[i]->copy = NULL;
		}
	}
	for (uint32_t i = 0; i < copies * count; i++) {
		struct code_block **all = out->items + first;
		size_t n = i / count;

		retarget(all[i], all[n * count], all[(n + 1) % copies * count]);
	}
}

static bool unroll_loops(struct arena *arena, struct code_function *f)
{
	code_block_list blocks = { 0 };

	for (uint32_t i = 0, count, size = 1; i < f->blocks.count; i += count ?: 1) {
		struct code_block *block = f->blocks.items[i];

		count = block->starts_loop ? short_loop(f, block, &size) : 0;
		if (count)
			unroll(arena, f->blocks.items + i, count,
			       MIN(UNROLLED_LOOP / size, MOST_COPIES), &blocks);
		else
			vec_push(arena, &blocks, block);
	}
	bool did_any = blocks.count > f->blocks.count;

	f->blocks = blocks;
	return did_any;
}

void optimise(struct image *image, struct code_function *f)
{
	if (f->is_met)
		return;
	f->is_met = true;
	simplify_code(image, f);
	vec_each(block, &f->blocks)
		vec_each(step, &block->steps)
			if (step.kind == CODE_CALL)
				optimise(image, step.callee);
	if (inline_calls(image->arena, f))
		simplify_code(image, f);
	flow_number(f);
	if (unroll_loops(image->arena, f))
		simplify_code(image, f);
	vec_each(block, &f->blocks) {
		f->has_loop |= block->starts_loop;
		code_each_step(step, block) {
			f->size += step->kind != CODE_PARAMETER && step->kind != CODE_JUMP;
			f->size += step->kind == CODE_CALL ? step->count : 0;
			f->has_loop |= step->kind == CODE_PAUSE;
		}
	}
	f->is_optimised = true;
}
