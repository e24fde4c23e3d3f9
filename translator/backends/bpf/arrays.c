/* Looking up an array's keys.  A hot routine tries the first rows of their chain in line, and
 * leaves all else to runtime/bpf/lookups.c. */
#include "runtime/include/stp_bpf.h"
#include "runtime/include/stp_map.h"
#include "translator/backends/bpf/compiler.h"

#define ROWS_IN_LINE 2

/* How far the looking up of some keys has got. */
struct search {
	struct code_value hash, shard;
	struct code_value bucket;
	uint32_t row, link; /* registers: the row or 0, and what points to it */
};

struct lookup {
	struct translation *t;
	const struct ir_step *step;
	const struct ir_global *global;
	const struct placed_global *at;
	code_value_list keys;
	bool has_text;
	bool has_row; /* from an earlier search */
	struct search search;

	struct code_block *found, *missing, *slow, *done;
	uint32_t result;
};

static struct code_value call_library_for(struct translation *t, const struct ir_step *step)
{
	struct code_value map = operand_value(t, step->operands.items);

	if (step->operation == IR_find_share)
		return code_number(0); /* the slow way to add does its own looking */
	struct code_value keys = list_operands(t, step, 1, t->list);

	if (step->operation == IR_find || step->operation == IR_shard_lock)
		return LIBRARY(t, step->operation == IR_find ? "stp_find_row" : "stp_lock_of_shard",
			       map, keys);
	return LIBRARY(t, step->operation == IR_make ? "stp_make_row" : "stp_remove_row",
		       t->context, map, keys);
}

static void find_shard(struct lookup *l)
{
	struct translation *t = l->t;
	struct search *s = &l->search;

	s->hash = code_number(0);
	vec_each(key, &l->global->keys)
		s->hash = LIBRARY(t, key.is_string ? "stp_quick_hash_text" : "stp_quick_hash_long",
				  s->hash, l->keys.items[key_index]);
	s->hash = LIBRARY(t, "stp_quick_hash_end", s->hash);
	s->shard = code_number(l->at->shards +
			       (l->global->is_handed_over && l->step->operation == IR_find_share
					? STP_LIVE * sizeof(struct stp_shard)
					: 0));
	if (l->global->sharing == SHARING_SHARDED)
		s->shard = LIBRARY(t, "stp_quick_shard", s->shard, s->hash);
}

static void compare_row(struct lookup *l, struct code_value row, struct code_block *differs)
{
	struct builder *b = &l->t->b;

	if (l->has_text)
		code_branch(b, BPF_JNE, code_load(b, 4, row, offsetof(struct stp_row, hash)),
			    l->search.hash, differs);
	for (int of_text = 0; of_text <= 1; of_text++) {
		vec_each(key, &l->global->keys) {
			if (key.is_string != of_text)
				continue;
			struct code_value stored =
				code_load(b, 8, row, l->at->first_key + 8 * key_index);
			struct code_value wanted = l->keys.items[key_index];

			if (of_text)
				code_branch(b, BPF_JEQ,
					    LIBRARY(l->t, "stp_quick_same", stored, wanted),
					    code_number(0), differs);
			else
				code_branch(b, BPF_JNE, stored, wanted, differs);
		}
	}
}

/* A row's link to the next is its first word.  Each load's address comes from the last, which pairs
 * with the releases of stp_chain_row() in stp_map.h and of data/table.c. */
static void search_chain(struct lookup *l)
{
	struct builder *b = &l->t->b;
	struct search *s = &l->search;

	s->bucket = LIBRARY(l->t, "stp_quick_bucket", s->shard, s->hash,
			    code_number(l->global->sharing == SHARING_SPLIT));
	code_move(b, s->link, s->bucket);
	for (int i = 0; i <= ROWS_IN_LINE; i++) {
		struct code_block *differs = code_new_block(b);

		code_move(b, s->row, code_load(b, 8, code_read(s->link), 0));
		code_branch(b, BPF_JEQ, code_read(s->row), code_number(0), l->missing);
		if (i == ROWS_IN_LINE)
			break;
		compare_row(l, code_read(s->row), differs);
		code_jump(b, l->found);
		differs->is_rare = true;
		code_place(b, differs);
		code_move(b, s->link, code_read(s->row));
	}
	code_jump(b, l->slow);
}

/* The link is 0 if the row was found the slow way. */
static void repeat_search(struct lookup *l)
{
	struct builder *b = &l->t->b;

	code_branch(b, BPF_JEQ, code_read(l->search.row), code_number(0), l->missing);
	if (l->step->operation == IR_remove)
		code_branch(b, BPF_JEQ, code_read(l->search.link), code_number(0), l->slow);
	code_jump(b, l->found);
}

static void give(struct lookup *l, struct code_value value)
{
	code_move(&l->t->b, l->result, value);
	code_jump(&l->t->b, l->done);
}

static void use_found_row(struct lookup *l)
{
	struct code_value row = code_read(l->search.row);

	if (l->step->operation == IR_find_share)
		give(l, LIBRARY(l->t, "stp_quick_share", l->t->context, row));
	else if (l->step->operation != IR_remove)
		give(l, row);
	else if (is_bare(l->global))
		give(l, LIBRARY(l->t, "stp_quick_remove_row", l->search.shard,
				code_read(l->search.link), row));
	else
		give(l, LIBRARY(l->t, "stp_map_remove", l->t->context, code_number(l->at->value),
				row));
}

static void add_missing_row(struct lookup *l)
{
	struct builder *b = &l->t->b;
	bool is_stamped_by_time = l->global->sharing == SHARING_SHARDED && l->global->is_ordered;
	struct code_value row =
		LIBRARY(l->t, "stp_quick_add_row", l->search.shard, l->search.bucket,
			l->search.hash, code_number(is_stamped_by_time));

	code_branch(b, BPF_JEQ, row, code_number(0), l->slow);
	vec_each(key, &l->keys)
		code_store(b, 8, row, l->at->first_key + 8 * key_index, key);
	code_store(b, 8, row, l->at->value_offset, code_number(0));
	give(l, row);
}

static void go_slowly(struct lookup *l)
{
	struct builder *b = &l->t->b;

	l->slow->is_rare = true;
	code_place(b, l->slow);
	code_move(b, l->search.row, call_library_for(l->t, l->step));
	code_move(b, l->search.link, code_number(0));
	give(l, code_read(l->search.row));
}

/* Goes to `recalled` if the site has the row already.  Returns where it is kept, or 0. */
static struct code_value recall_row(struct lookup *l, struct code_block *recalled)
{
	struct translation *t = l->t;
	struct builder *b = &t->b;

	if (!l->step->memo)
		return code_number(0);
	struct code_value memo = code_plus(b, t->constants, -8 * (int64_t)l->step->memo);

	code_move(b, l->search.row,
		  LIBRARY(t, "stp_quick_recall", memo, code_number(l->at->value)));
	code_branch(b, BPF_JLT, code_plus(b, code_read(l->search.row), -1),
		    code_number(STP_BPF_MOST_HEAP - 1), recalled);
	b->block->is_rare = true;
	return memo;
}

static void list_keys(struct lookup *l)
{
	vec_each(key, &l->global->keys) {
		vec_push(l->t->b.arena, &l->keys,
			 operand_value(l->t, &l->step->operands.items[key_index + 1]));
		l->has_text |= key.is_string;
	}
}

static void look_up(struct lookup *l, bool is_hashed)
{
	struct builder *b = &l->t->b;
	struct code_block *recalled = code_new_block(b);
	struct code_value memo = recall_row(l, recalled);

	list_keys(l);
	if (!is_hashed)
		find_shard(l);
	if (l->has_row)
		repeat_search(l);
	else
		search_chain(l);
	code_place(b, l->missing);
	if (l->step->operation != IR_make)
		give(l, code_number(0));
	else if (is_bare(l->global))
		add_missing_row(l);
	go_slowly(l);
	code_place(b, l->found);
	if (memo.reg)
		LIBRARY(l->t, "stp_quick_remember", memo, code_number(l->at->value),
			code_read(l->search.row));
	code_place(b, recalled);
	use_found_row(l);
	code_place(b, l->done);
}

static void note_search(const struct lookup *l)
{
	struct arena *arena = l->t->b.arena;

	ir_note_search(arena, &l->t->searches,
		       (struct ir_search){ l->step, l->step->operation == IR_find,
					   arena_copy(arena, &l->search, sizeof(l->search)) });
}

struct code_value translate_lookup(struct translation *t, const struct ir_step *step)
{
	const struct ir_global *global = step->operands.items[0].global;
	const struct ir_search *earlier = ir_earlier_search(&t->searches, step);
	const struct search *known = earlier ? earlier->data : NULL;
	bool has_row = earlier && earlier->has_row;
	struct builder *b = &t->b;

	if (!t->is_hot)
		return call_library_for(t, step);
	if (has_row && step->operation == IR_find)
		return code_read(known->row);
	struct lookup l = {
		.t = t,
		.step = step,
		.global = global,
		.at = &t->c->globals[global->number],
		.search = known ? *known : (struct search){ .row = 0 },
		.has_row = has_row,
		.result = code_register(b),
		.found = code_new_block(b),
		.missing = code_new_block(b),
		.slow = code_new_block(b),
		.done = code_new_block(b),
	};

	if (step->operation == IR_shard_lock) {
		if (!known) {
			list_keys(&l);
			find_shard(&l);
			note_search(&l);
		}
		return code_plus(b, l.search.shard, offsetof(struct stp_shard, lock));
	}
	if (!has_row) {
		l.search.row = code_register(b);
		l.search.link = code_register(b);
	}
	look_up(&l, known);

	/* Other CPUs add rows to a split array at any time. */
	if (global->sharing != SHARING_SPLIT)
		note_search(&l);
	return code_read(l.result);
}
