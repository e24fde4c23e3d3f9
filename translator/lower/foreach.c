/* foreach, over the rows of an array or the buckets of a histogram. */
#include "translator/lower/lowerer.h"

/* `left` is NULL if the loop has no limit. */
static void count_down(struct lowerer *l, struct ir_register *left, struct ir_label *end)
{
	if (!left)
		return;
	jump_unless(l, DO(l, greater, ir_read(left), ir_number(0)), IR_EVEN, end);
	set_register(l, left, DO(l, subtract, ir_read(left), ir_number(1)));
}

static void walk_histogram(struct lowerer *l, const struct stmt *s, struct ir_register *left)
{
	const struct expr *lvalue = kid(s->exprs.items[0], 0);
	struct ir_operand global = global_of_lvalue(l, lvalue), words = statistic_of(l, lvalue);
	struct ir_operand count = ir_number(global.global->layout->shape.buckets);
	struct ir_label *end = new_label(l, "end");

	fail_unless(l, DO(l, require_samples, global, words), s->exprs.items[0]->span);
	struct ir_operand bucket = ir_read(register_with(l, ir_number(0)));
	struct nesting loop = open_loop(l);

	count_down(l, left, end);
	jump_unless(l, DO(l, less, bucket, count), IR_EVEN, end);
	set_variable(l, foreach_key(s, 0), bucket, STP_OWN);
	if (foreach_value(s))
		set_variable(l, foreach_value(s), DO(l, known_bucket, global, words, bucket),
			     STP_OWN);
	run_turn(l, s, s->body.items[0], end);
	set_register(l, bucket.reg, DO(l, add, bucket, ir_number(1)));
	close_nesting(l, loop);
	put_label(l, end);
}

/* Loops that follow each other use the same register, since a walk is large. */
static struct ir_operand start_walk(struct lowerer *l, const struct stmt *s,
				    struct ir_register *left)
{
	static const int directions[] = { [SORT_ASCENDING] = 1, [SORT_DESCENDING] = -1 };
	const struct foreach *loop = s->loop;
	ir_operand_list slice =
		slice_of(l, s->exprs.items + 1 + loop->key_count, loop->slice_count);

	settle_shares(l, s->exprs.items[0]);
	struct ir_operand walk =
		DO_WITH(l, walk_start, &slice, global_of_lvalue(l, s->exprs.items[0]),
			ir_number(directions[loop->order]), ir_number(loop->sort_key),
			extractor_number(loop->sort_extractor),
			left ? ir_read(left) : ir_number(INT64_MAX));

	if (l->r.open_walks == l->r.walks.count)
		vec_push(l->arena, &l->r.walks, walk.reg);
	walk.reg = l->r.walks.items[l->r.open_walks++];
	l->r.block->items[l->r.block->count - 1]->result = walk.reg;
	if (walk.reg->slice_keys < slice.count)
		walk.reg->slice_keys = slice.count;
	return walk;
}

static void take_row(struct lowerer *l, const struct stmt *s, struct ir_operand row)
{
	const struct global *global = s->exprs.items[0]->variable->global;
	struct ir_operand array = global_of_lvalue(l, s->exprs.items[0]);

	vec_each(key, &array.global->keys) {
		struct ir_operand value = operate(l, key.is_string ? IR_key_text : IR_key_long,
						  OPERANDS(array, row, ir_number(key_index)), NULL);

		set_variable(l, foreach_key(s, key_index), value, global->keys[key_index].origin);
	}
	if (foreach_value(s))
		set_variable(l, foreach_value(s),
			     operate(l, array.global->value.is_string ? IR_row_text : IR_row_long,
				     OPERANDS(array, row), NULL),
			     global->variable.value.origin);
}

/* An error inside leaves by the loop's end too, so that the walk is ended. */
static void walk_array(struct lowerer *l, const struct stmt *s, struct ir_register *left)
{
	struct ir_label *end = new_label(l, "end"), *on_error = l->r.on_error;
	struct ir_operand walk = start_walk(l, s, left);

	l->r.on_error = end;
	check_errors(l, s->span);
	struct nesting loop = open_loop(l);

	count_down(l, left, end);
	struct ir_operand row = DO(l, walk_next, walk);

	jump_unless(l, row, IR_EVEN, end);
	take_row(l, s, row);
	run_turn(l, s, s->body.items[0], end);
	close_nesting(l, loop);
	put_label(l, end);
	DO(l, walk_end, walk);
	l->r.open_walks--;
	l->r.on_error = on_error;
	check_errors(l, s->span);
}

void run_foreach(struct lowerer *l, const struct stmt *s)
{
	l->r.strings_may_change = true; /* a slice's keys must last through the loop */
	struct ir_register *left =
		foreach_limit(s) ? register_with(l, value_of(l, foreach_limit(s))) : NULL;

	if (expr_is_histogram(s->exprs.items[0]))
		walk_histogram(l, s, left);
	else
		walk_array(l, s, left);
}
