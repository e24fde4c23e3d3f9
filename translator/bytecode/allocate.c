/* Gives each value a register, or a word of the frame.  Those that are used most for their length
 * choose first. */
#include "translator/bytecode/assembly.h"
#include "translator/bytecode/flow.h"

#include <stdlib.h>

#define KEPT_BY_CALLS (1U << BPF_REG_6 | 1U << BPF_REG_7 | 1U << BPF_REG_8)
#define LOST_TO_CALLS (1U << BPF_REG_1 | 1U << BPF_REG_2 | 1U << BPF_REG_3 | 1U << BPF_REG_4)
#define RARELY (1.0F / 16)
#define LEAST_RATE 1e-3F

struct range {
	uint32_t first, last;
};

struct life {
	uint32_t reg;
	VEC(struct range) ranges; /* from the last to the first */
	uint32_t length, end;	  /* `end` is 1 + that of the range being found, or 0 */
	float uses;
	code_register_list kin; /* those that it would save a move to share a register with */
};

struct allocator {
	struct arena *scratch;
	struct code_function *function;
	struct allocation out;
	struct life *lives;
	uint32_t positions;

	/* Up to each position: how often a register of each of the two kinds would be saved */
	float *saves[2];
};

bool may_suspend_at(const struct code_step *step)
{
	return step->kind == CODE_PAUSE ||
	       (step->kind == CODE_CALL &&
		(!step->is_direct || step->callee->assembly->may_suspend));
}

unsigned clobbered_by(const struct code_step *step)
{
	if (may_suspend_at(step))
		return LOST_TO_CALLS | KEPT_BY_CALLS;
	if (step->kind == CODE_HOOK)
		return step->op >= HOOK_RESULT ? LOST_TO_CALLS : 0;
	return step->kind >= CODE_CALL && step->kind <= CODE_TASK ? LOST_TO_CALLS : 0;
}

/* The usual way has been put in line, so of two ways the one with a call is likely the rare one. */
static int rarity_of(const struct code_block *block)
{
	if (block->is_rare || block->is_usual)
		return block->is_rare ? 2 : -1;
	vec_each(step, &block->steps)
		if (step.kind == CODE_CALL)
			return 1;
	return 0;
}

static void estimate_rates(struct allocator *a)
{
	float *rates = a->out.rates;

	rates[0] = 1;
	vec_each(block, &a->function->blocks) {
		float *rate = &rates[block_index], taken = 0;

		*rate = *rate * (block->starts_loop && *rate < 16 ? 4.0F : 1.0F) + LEAST_RATE;
		if (block->taken && rarity_of(block->taken) == rarity_of(block->next))
			taken = 0.5F;
		else if (block->taken)
			taken = rarity_of(block->taken) > rarity_of(block->next) ? RARELY
										 : 1 - RARELY;
		if (block->taken && block->taken->number > block_index)
			rates[block->taken->number] += *rate * taken;
		if (block->next && block->next->number > block_index)
			rates[block->next->number] += *rate * (1 - taken);
	}
}

static void number_positions(struct allocator *a)
{
	vec_each(block, &a->function->blocks) {
		a->out.starts[block_index] = a->positions;
		a->positions += 2 * (block->steps.count + 1);
	}
	for (int kind = 0; kind < 2; kind++) {
		float *sum = a->saves[kind] = arena_array(a->scratch, float, a->positions + 1);

		vec_each(block, &a->function->blocks) {
			code_each_step(step, block) {
				bool is_lost =
					clobbered_by(step) & (kind ? KEPT_BY_CALLS : LOST_TO_CALLS);

				sum[1] = sum[2] =
					sum[0] + (is_lost ? a->out.rates[block_index] : 0);
				sum += 2;
			}
		}
	}
}

static void close_range(struct allocator *a, struct life *life, uint32_t first)
{
	uint32_t last = life->end ? life->end - 1 : first;

	vec_push(a->scratch, &life->ranges, ((struct range){ first, last }));
	life->length += last - first + 1;
	life->end = 0;
}

static void note_step(struct allocator *a, const struct code_step *step, uint32_t position,
		      float rate)
{
	if (step->result) {
		close_range(a, &a->lives[step->result], position + 1);
		a->lives[step->result].uses += rate;
	}
	for (uint32_t i = 0; i < step->count; i++) {
		struct life *life = &a->lives[step->values[i].reg];

		if (step->values[i].reg <= CODE_FRAME)
			continue;
		life->end = life->end ?: position + 1;
		life->uses += rate;
		if (step->result &&
		    (step->kind == CODE_MOVE ||
		     (step->kind == CODE_COMPUTE && (!i || code_commutes(step->op))))) {
			vec_push(a->scratch, &life->kin, step->result);
			vec_push(a->scratch, &a->lives[step->result].kin, step->values[i].reg);
		}
	}
}

static void find_lives(struct allocator *a)
{
	for (uint32_t n = a->function->blocks.count; n-- > 0;) {
		struct code_block *block = a->function->blocks.items[n];
		uint32_t start = a->out.starts[n], exit = start + 2 * block->steps.count;

		flow_each_target(target, block)
			vec_each(reg, &target->live)
				a->lives[reg].end = exit + 2;
		note_step(a, &block->exit, exit, a->out.rates[n]);
		for (uint32_t i = block->steps.count; i-- > 0;)
			note_step(a, &block->steps.items[i], start + 2 * i, a->out.rates[n]);
		vec_each(reg, &block->live)
			close_range(a, &a->lives[reg], start);
	}
}

static bool is_free(const struct allocator *a, const struct life *life, int reg)
{
	vec_each(range, &life->ranges)
		for (uint32_t at = range.first; at <= range.last; at++)
			if (a->out.holders[reg][at])
				return false;
	return true;
}

/* In instructions, as `uses` is for a value in the frame. */
static float cost_in(const struct allocator *a, const struct life *life, int reg)
{
	const float *saves = a->saves[KEPT_BY_CALLS >> reg & 1];
	float cost = (float)reg * LEAST_RATE * LEAST_RATE;

	vec_each(range, &life->ranges)
		cost += 2 * (saves[range.last] - saves[range.first]);
	vec_each(kin, &life->kin)
		if (a->out.homes[kin].reg == reg)
			cost -= life->uses / (float)(2 * life->kin.count);
	return cost;
}

static void choose_register(struct allocator *a, const struct life *life)
{
	float least = life->uses;
	int best = 0;

	for (int reg = 0; reg < MAX_BPF_REG; reg++) {
		if (!a->out.holders[reg])
			continue;
		float cost = cost_in(a, life, reg);

		if (cost < least && is_free(a, life, reg)) {
			least = cost;
			best = reg;
		}
	}
	a->out.homes[life->reg].reg = best;
	vec_each(range, &life->ranges)
		for (uint32_t at = range.first; best && at <= range.last; at++)
			a->out.holders[best][at] = life->reg;
}

static int by_density(const void *left, const void *right)
{
	const struct life *a = left, *b = right;
	float difference = b->uses / (float)(b->length + 8) - a->uses / (float)(a->length + 8);

	return difference < 0 ? -1 : difference > 0 ? 1 : a->reg < b->reg ? -1 : 1;
}

static uint32_t start_of(const struct life *life)
{
	return life->ranges.count ? life->ranges.items[life->ranges.count - 1].first : 0;
}

static int by_start(const void *left, const void *right)
{
	const struct life *a = left, *b = right;

	if (start_of(a) != start_of(b))
		return start_of(a) < start_of(b) ? -1 : 1;
	return a->reg < b->reg ? -1 : 1;
}

/* A word is used again once its last value has ended. */
static void place_in_frame(struct allocator *a)
{
	struct code_function *f = a->function;
	code_register_list ends = { 0 };

	qsort(a->lives, f->register_count, sizeof(*a->lives), by_start);
	a->out.saves = -(int32_t)f->area - 8 * BPF_REG_9;
	for (const struct life *life = a->lives; life < a->lives + f->register_count; life++) {
		uint32_t word = 0;

		if (!life->length || a->out.homes[life->reg].reg)
			continue;
		while (word < ends.count && ends.items[word] >= start_of(life))
			word++;
		if (word == ends.count)
			vec_push(a->scratch, &ends, 0);
		ends.items[word] = life->ranges.items[0].last;
		a->out.homes[life->reg].offset = a->out.saves - 8 * (int32_t)(word + 1);
	}
	f->assembly->frame_size =
		(-a->out.saves + 8 * ends.count + CODE_FRAME_ALIGNMENT - 1) & -CODE_FRAME_ALIGNMENT;
}

struct allocation allocate_registers(struct arena *scratch, struct code_function *f)
{
	struct allocator a = {
		.scratch = scratch,
		.function = f,
		.lives = arena_array(scratch, struct life, f->register_count),
		.out = { .homes = arena_array(scratch, struct home, f->register_count),
			 .starts = arena_array(scratch, uint32_t, f->blocks.count),
			 .rates = arena_array(scratch, float, f->blocks.count) },
	};

	estimate_rates(&a);
	number_positions(&a);
	find_lives(&a);
	for (int reg = 0; reg < MAX_BPF_REG; reg++)
		if ((KEPT_BY_CALLS | LOST_TO_CALLS) >> reg & 1)
			a.out.holders[reg] = arena_array(scratch, uint32_t, a.positions);
	for (uint32_t reg = 0; reg < f->register_count; reg++)
		a.lives[reg].reg = reg;
	qsort(a.lives, f->register_count, sizeof(*a.lives), by_density);
	for (uint32_t i = 0; i < f->register_count; i++)
		if (a.lives[i].length)
			choose_register(&a, &a.lives[i]);
	place_in_frame(&a);
	return a.out;
}
