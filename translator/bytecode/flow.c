#include "translator/bytecode/flow.h"

static struct code_block *common_dominator(struct code_block *a, struct code_block *b)
{
	while (a != b) {
		if (a->number > b->number)
			a = a->dominator;
		else
			b = b->dominator;
	}
	return a;
}

static void clear_findings(struct code_function *f)
{
	vec_each(block, &f->blocks) {
		block->number = block_index;
		block->entries = !block_index;
		block->starts_loop = false;
		block->dominator = NULL;
	}
}

void flow_number(struct code_function *f)
{
	clear_findings(f);
	vec_each(block, &f->blocks) {
		flow_each_target(target, block) {
			target->entries++;
			if (target->number <= block->number)
				target->starts_loop = true;
			else
				target->dominator =
					target->dominator
						? common_dominator(target->dominator, block)
						: block;
		}
	}
}

bool flow_dominates(const struct code_block *first, const struct code_block *later)
{
	/* The bound keeps a long routine's time in step with its length. */
	for (int steps = 0; later->number > first->number && steps < 256; steps++)
		later = later->dominator;
	return later == first;
}

/* A loop is entered only at its top, so one pass in order finds all that can be reached. */
void flow_tidy(struct arena *arena, struct code_function *f)
{
	uint32_t kept = 0;

	clear_findings(f);
	vec_each(block, &f->blocks)
		if (block->entries)
			flow_each_target(target, block)
				target->entries++;
	vec_each(block, &f->blocks) {
		if (!block->entries)
			continue;
		while (block->exit.kind == CODE_JUMP && block->next->entries == 1) {
			struct code_block *next = block->next;
			bool leads_back = false;

			/* Moving it up must not carry it above the top of a loop that it turns. */
			flow_each_target(target, next)
				leads_back |= target->number <= next->number &&
					      target->number > block->number;
			if (leads_back)
				break;
			vec_each(step, &next->steps)
				vec_push(arena, &block->steps, step);
			block->exit = next->exit;
			block->taken = next->taken;
			block->next = next->next;
			next->entries = 0;
		}
		f->blocks.items[kept++] = block;
	}
	f->blocks.count = kept;
	flow_number(f);
}

/* The blocks that read a register before they set it, and those that set it. */
struct mentions {
	code_block_list readers, setters;
	uint32_t last_reader, last_setter; /* 1 + a block's number */
};

static struct mentions *find_mentions(struct arena *scratch, const struct code_function *f)
{
	struct mentions *all = arena_array(scratch, struct mentions, f->register_count);
	bool *is_shared = arena_array(scratch, bool, f->register_count);

	/* Most registers live within one block, and need no list. */
	for (int is_listing = 0; is_listing <= 1; is_listing++) {
		vec_each(block, &f->blocks) {
			uint32_t stamp = 1 + block_index + is_listing * f->blocks.count;

			code_each_step(step, block) {
				for (uint32_t i = 0; i < step->count; i++) {
					struct mentions *m = &all[step->values[i].reg];

					if (step->values[i].reg <= CODE_FRAME ||
					    m->last_setter == stamp || m->last_reader == stamp)
						continue;
					m->last_reader = stamp;
					is_shared[step->values[i].reg] = true;
					if (is_listing)
						vec_push(scratch, &m->readers, block);
				}
				struct mentions *m = &all[step->result];

				if (is_listing && is_shared[step->result] &&
				    m->last_setter != stamp)
					vec_push(scratch, &m->setters, block);
				m->last_setter = stamp;
			}
		}
	}
	return all;
}

void flow_find_live(struct arena *scratch, struct code_function *f)
{
	struct mentions *mentions = find_mentions(scratch, f);
	code_block_list *sources = arena_array(scratch, code_block_list, f->blocks.count);
	uint32_t *settled = arena_array(scratch, uint32_t, f->blocks.count);

	vec_each(block, &f->blocks) {
		block->live = (code_register_list){ 0 };
		flow_each_target(target, block)
			vec_push(scratch, &sources[target->number], block);
	}
	for (uint32_t reg = CODE_FRAME + 1; reg < f->register_count; reg++) {
		code_block_list *found = &mentions[reg].readers;

		vec_each(block, &mentions[reg].setters)
			settled[block->number] = reg;
		vec_each(block, found)
			settled[block->number] = reg;
		vec_each(block, found) {
			vec_push(scratch, &block->live, reg);
			vec_each(source, &sources[block->number]) {
				if (settled[source->number] != reg)
					vec_push(scratch, found, source);
				settled[source->number] = reg;
			}
		}
	}
}

/* Sets of assignments and of registers that are live at a block's start. */
struct webs {
	code_register_list parents;
	uint32_t *current; /* by the old register */
	uint32_t *firsts;  /* by block: the member for its first live register */
};

static uint32_t web_of(struct webs *w, uint32_t member)
{
	uint32_t *parents = w->parents.items;

	while (parents[member] != member)
		member = parents[member] = parents[parents[member]];
	return member;
}

static uint32_t new_member(struct arena *scratch, struct webs *w)
{
	vec_push(scratch, &w->parents, w->parents.count);
	return w->parents.count - 1;
}

static void weave(struct arena *scratch, struct webs *w, struct code_block *block)
{
	vec_each(reg, &block->live)
		w->current[reg] = w->firsts[block->number] + reg_index;
	code_each_step(step, block) {
		for (uint32_t i = 0; i < step->count; i++)
			step->values[i].reg = w->current[step->values[i].reg];
		if (step->result)
			step->result = w->current[step->result] = new_member(scratch, w);
	}
	flow_each_target(target, block)
		vec_each(reg, &target->live)
			w->parents.items[web_of(w, w->current[reg])] =
				web_of(w, w->firsts[target->number] + reg_index);
}

static void clear_unset_registers(struct arena *arena, struct code_function *f)
{
	struct code_block *first = f->blocks.items[0], old = *first;
	struct builder b = { arena, f, first };

	if (!old.live.count)
		return;
	first->steps = (__typeof__(first->steps)){ 0 };
	first->live.count = 0;
	vec_each(reg, &old.live)
		code_move(&b, reg, code_number(0));
	vec_each(step, &old.steps)
		vec_push(arena, &first->steps, step);
}

void flow_rename(struct arena *arena, struct arena *scratch, struct code_function *f)
{
	struct webs w = { .current = arena_array(scratch, uint32_t, f->register_count),
			  .firsts = arena_array(scratch, uint32_t, f->blocks.count) };

	flow_find_live(scratch, f);
	clear_unset_registers(arena, f);
	for (uint32_t reg = 0; reg <= CODE_FRAME; reg++)
		w.current[reg] = new_member(scratch, &w);
	vec_each(block, &f->blocks) {
		w.firsts[block_index] = w.parents.count;
		for (uint32_t i = 0; i < block->live.count; i++)
			new_member(scratch, &w);
	}
	vec_each(block, &f->blocks)
		weave(scratch, &w, block);

	uint32_t *names = arena_array(scratch, uint32_t, w.parents.count);

	f->register_count = 0;
	for (uint32_t member = 0; member < w.parents.count; member++)
		if (w.parents.items[member] == member)
			names[member] = f->register_count++;
	vec_each(block, &f->blocks) {
		code_each_step(step, block) {
			for (uint32_t i = 0; i < step->count; i++)
				step->values[i].reg = names[web_of(&w, step->values[i].reg)];
			step->result = names[web_of(&w, step->result)];
		}
	}
}
