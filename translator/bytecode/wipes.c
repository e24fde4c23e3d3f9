/* The verifier follows the range of each register, and walks a path again whenever that differs
 * from what it has seen.  So that the work stays in step with the code, past so many paths it is
 * made to forget: soon what was worked out from constants, and much later what it has learnt from
 * tests. */
#include "translator/bytecode/assembly.h"
#include "translator/bytecode/flow.h"

enum {
	MOST_COUNTING_PATHS = 24,
	MOST_PATHS = 20000,
};

struct paths {
	uint32_t all, counting;
};

/* By register: whether different paths may leave different sums of constants in it. */
static bool *find_counters(struct arena *scratch, const struct code_function *f)
{
	uint32_t *assignments = arena_array(scratch, uint32_t, f->register_count);
	bool *counts = arena_array(scratch, bool, f->register_count);

	vec_each(block, &f->blocks)
		vec_each(step, &block->steps)
			assignments[step.result] += step.result != 0;
	vec_each(block, &f->blocks) {
		vec_each(step, &block->steps) {
			bool is_one_of_many = assignments[step.result] > 1;

			if (step.kind != CODE_MOVE && step.kind != CODE_COMPUTE)
				continue;
			counts[step.result] |=
				is_one_of_many && (step.kind == CODE_COMPUTE ||
						   (!step.values[0].reg && step.values[0].number));
			for (uint32_t i = 0; i < step.count; i++)
				counts[step.result] |=
					counts[step.values[i].reg] ||
					(step.kind == CODE_COMPUTE &&
					 assignments[step.values[i].reg] > 1 && step.op == BPF_ADD);
		}
	}
	counts[0] = false;
	return counts;
}

/* Every register is loaded again after a call that may suspend. */
static bool reloads_all(const struct code_block *block)
{
	vec_each(step, &block->steps)
		if (may_suspend_at(&step))
			return true;
	return false;
}

unsigned *plan_wipes(struct arena *scratch, const struct code_function *f,
		     const struct allocation *allocation)
{
	unsigned *wipes = arena_array(scratch, unsigned, f->blocks.count);
	struct paths *paths = arena_array(scratch, struct paths, f->blocks.count);
	const bool *counts = find_counters(scratch, f);

	vec_each(block, &f->blocks) {
		struct paths here = paths[block_index];
		unsigned live = 0, counters = 0;

		vec_each(reg, &block->live) {
			live |= 1U << allocation->homes[reg].reg & ~1U;
			counters |= (unsigned)counts[reg] << allocation->homes[reg].reg & ~1U;
		}
		wipes[block_index] = here.all > MOST_PATHS		   ? live
				     : here.counting > MOST_COUNTING_PATHS ? counters
									   : 0;
		if (!here.all || wipes[block_index] == live || reloads_all(block))
			here.all = 1;
		if (here.all == 1 || !(counters & ~wipes[block_index]))
			here.counting = 1;
		flow_each_target(target, block) {
			paths[target->number].all += here.all + block->starts_loop;
			paths[target->number].counting += here.counting + block->starts_loop;
		}
	}
	return wipes;
}
