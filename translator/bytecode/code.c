/* Building plain code. */
#include "translator/bytecode/code.h"

struct code_function *code_new_function(struct arena *arena, const char *name)
{
	struct code_function *function = arena_new(arena, struct code_function);

	function->name = name;
	return function;
}

struct builder code_start(struct arena *arena, struct code_function *function,
			  uint32_t parameter_count)
{
	struct builder b = { arena, function, arena_new(arena, struct code_block) };

	function->register_count = CODE_FRAME + 1;
	function->area = (1 - CODE_PARAMETER_OFFSET(parameter_count)) / CODE_FRAME_ALIGNMENT *
			 CODE_FRAME_ALIGNMENT;
	b.block->exit.kind = CODE_RETURN;
	vec_push(arena, &function->blocks, b.block);
	return b;
}

struct builder code_start_again(struct arena *arena, struct code_function *function,
				struct code_block *block)
{
	vec_push(arena, &function->blocks, block);
	*block = (struct code_block){ .is_rare = block->is_rare, .is_usual = block->is_usual };
	return (struct builder){ arena, function, block };
}

uint32_t code_register(struct builder *b)
{
	return b->function->register_count++;
}

struct code_value code_take_area(struct builder *b, uint32_t size)
{
	b->function->area += (size + CODE_FRAME_ALIGNMENT - 1) & -CODE_FRAME_ALIGNMENT;
	return code_plus(b, code_read(CODE_FRAME), -(int64_t)b->function->area);
}

struct code_step code_make(struct arena *arena, struct code_step step,
			   const struct code_value *values, uint32_t count)
{
	step.count = count;
	step.values = count ? arena_copy(arena, values, count * sizeof(*values)) : NULL;
	return step;
}

struct code_value code_add(struct builder *b, struct code_step step,
			   const struct code_value *values, uint32_t count)
{
	if (!step.result && step.kind != CODE_STORE && step.kind != CODE_PAUSE)
		step.result = code_register(b);
	vec_push(b->arena, &b->block->steps, code_make(b->arena, step, values, count));
	return code_read(step.result);
}

void code_move(struct builder *b, uint32_t to, struct code_value value)
{
	code_add(b, (struct code_step){ .kind = CODE_MOVE, .result = to }, &value, 1);
}

struct code_value code_parameter(struct builder *b, uint32_t index)
{
	return code_add(b, (struct code_step){ .kind = CODE_PARAMETER, .offset = index }, NULL, 0);
}

struct code_value code_compute(struct builder *b, int op, struct code_value left,
			       struct code_value right)
{
	return code_add(b, (struct code_step){ .kind = CODE_COMPUTE, .op = op },
			CODE_VALUES(left, right));
}

struct code_value code_plus(struct builder *b, struct code_value value, int64_t more)
{
	return code_compute(b, BPF_ADD, value, code_number(more));
}

struct code_value code_compare(struct builder *b, int op, struct code_value left,
			       struct code_value right)
{
	return code_add(b, (struct code_step){ .kind = CODE_COMPARE, .op = op },
			CODE_VALUES(left, right));
}

struct code_value code_low_half(struct builder *b, struct code_value value)
{
	return code_add(
		b, (struct code_step){ .kind = CODE_COMPUTE, .op = BPF_MOV, .is_narrow = true },
		&value, 1);
}

struct code_value code_signed(struct builder *b, struct code_value value, int size, bool is_narrow)
{
	struct code_value bits = code_number((is_narrow ? 32 : 64) - 8 * size);
	struct code_step step = { .kind = CODE_COMPUTE, .op = BPF_LSH, .is_narrow = is_narrow };

	value = code_add(b, step, CODE_VALUES(value, bits));
	step.op = BPF_ARSH;
	return code_add(b, step, CODE_VALUES(value, bits));
}

struct code_value code_load(struct builder *b, int size, struct code_value base, int64_t offset)
{
	return code_add(b, (struct code_step){ .kind = CODE_LOAD, .size = size, .offset = offset },
			&base, 1);
}

void code_store(struct builder *b, int size, struct code_value base, int64_t offset,
		struct code_value value)
{
	code_add(b, (struct code_step){ .kind = CODE_STORE, .size = size, .offset = offset },
		 CODE_VALUES(base, value));
}

struct code_value code_call(struct builder *b, struct code_function *callee, enum code_wish wish,
			    const struct code_value *values, uint32_t count)
{
	return code_add(b, (struct code_step){ .kind = CODE_CALL, .callee = callee, .wish = wish },
			values, count);
}

struct code_block *code_new_block(struct builder *b)
{
	struct code_block *block = arena_new(b->arena, struct code_block);

	block->exit.kind = CODE_RETURN;
	return block;
}

/* What follows an exit goes in a new block, which only a branch reaches. */
static void end_block(struct builder *b, struct code_step exit, struct code_block *next,
		      struct code_block *following)
{
	b->block->exit = exit;
	b->block->next = next;
	b->block = following;
	vec_push(b->arena, &b->function->blocks, following);
}

void code_place(struct builder *b, struct code_block *block)
{
	end_block(b, (struct code_step){ .kind = CODE_JUMP }, block, block);
}

void code_jump(struct builder *b, struct code_block *to)
{
	end_block(b, (struct code_step){ .kind = CODE_JUMP }, to, code_new_block(b));
}

void code_branch(struct builder *b, int op, struct code_value left, struct code_value right,
		 struct code_block *to)
{
	struct code_block *next = code_new_block(b);

	b->block->taken = to;
	end_block(b,
		  code_make(b->arena, (struct code_step){ .kind = CODE_BRANCH, .op = op },
			    CODE_VALUES(left, right)),
		  next, next);
}

void code_return(struct builder *b, const struct code_value *value)
{
	end_block(b, code_make(b->arena, (struct code_step){ .kind = CODE_RETURN }, value, !!value),
		  NULL, code_new_block(b));
}

static void search(struct builder *b, struct code_value value, struct code_block *const *targets,
		   uint32_t first, uint32_t end)
{
	uint32_t middle = (first + end) / 2;

	if (end - first == 1) {
		code_jump(b, targets[first]);
		return;
	}
	struct code_block *upper = code_new_block(b);

	code_branch(b, BPF_JGE, value, code_number(middle), upper);
	search(b, value, targets, first, middle);
	code_place(b, upper);
	search(b, value, targets, middle, end);
}

void code_switch(struct builder *b, struct code_value value, struct code_block *const *targets,
		 uint32_t count)
{
	search(b, value, targets, 0, count);
}

static const struct comparison {
	uint8_t opposite, mirrored;
} comparisons[16] = {
	[BPF_JEQ >> 4] = { BPF_JNE, BPF_JEQ },	  [BPF_JNE >> 4] = { BPF_JEQ, BPF_JNE },
	[BPF_JLT >> 4] = { BPF_JGE, BPF_JGT },	  [BPF_JGE >> 4] = { BPF_JLT, BPF_JLE },
	[BPF_JGT >> 4] = { BPF_JLE, BPF_JLT },	  [BPF_JLE >> 4] = { BPF_JGT, BPF_JGE },
	[BPF_JSLT >> 4] = { BPF_JSGE, BPF_JSGT }, [BPF_JSGE >> 4] = { BPF_JSLT, BPF_JSLE },
	[BPF_JSGT >> 4] = { BPF_JSLE, BPF_JSLT }, [BPF_JSLE >> 4] = { BPF_JSGT, BPF_JSGE },
};

int code_opposite(int op)
{
	return comparisons[op >> 4].opposite;
}

int code_mirrored(int op)
{
	return comparisons[op >> 4].mirrored;
}

bool code_commutes(int op)
{
	return op == BPF_ADD || op == BPF_MUL || op == BPF_AND || op == BPF_OR || op == BPF_XOR;
}

void code_fence(struct builder *b)
{
	code_add(b,
		 (struct code_step){ .kind = CODE_ATOMIC,
				     .op = BPF_XCHG,
				     .size = 8,
				     .offset = CODE_RESULT_OFFSET },
		 CODE_VALUES(code_read(CODE_FRAME), code_number(0)));
}
