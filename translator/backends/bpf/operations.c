/* The plain code of each operation in ir/operations.def, and of the runtime's. */
#include "runtime/include/stp_checks.h"
#include "runtime/include/stp_map.h"
#include "translator/backends/bpf/compiler.h"

#include <stdlib.h>

/* Most operations are one call.  Its arguments are spelt with these letters:
 *
 *	0 to 9	an operand		c  the context		l  the global's layout
 *	v	the operands after the fixed ones, as a list	o  the offset of its share
 *	g	the bits of those that are not wildcards	n  MAXSTRINGLEN
 *	s	the address in the saved data that operand 0 gives	z  0
 *	e	the size of the global's value			h  the text "a histogram" */
static const struct call_form {
	const char *function, *arguments;
} call_forms[IR_OPERATION_COUNT] = {
	[IR_divide] = { "stp_signed_quotient", "01" },
	[IR_remainder] = { "stp_signed_remainder", "01" },

	[IR_compare] = { "stp_string_compare", "01" },
	[IR_copy] = { "stp_string_copy", "01n" },
	[IR_take] = { "stp_string_take", "01" },
	[IR_join] = { "stp_string_join", "012" },
	[IR_format] = { "stp_string_format", "01v" },
	[IR_marked_copy] = { "stp_marked_copy", "012" },
	[IR_marked_join] = { "stp_marked_join", "01234" },
	[IR_marked_format] = { "stp_marked_format", "01v2" },
	[IR_count_cut] = { "stp_count_cut", "" },
	[IR_match] = { "stp_regex_match", "c012" },
	[IR_memory_length] = { "stp_memory_length", "1" },
	[IR_read_memory] = { "stp_copy_memory", "c0123" },

	[IR_gather] = { "stp_gather_all", "0ol" },
	[IR_saved_text] = { "stp_text_saved_at", "s" },
	[IR_save_text] = { "stp_save_text", "cs12" },
	[IR_forget_text] = { "stp_forget_text_at", "cs" },

	[IR_gather_row] = { "stp_map_gather", "01" },
	[IR_set_row_text] = { "stp_map_set_string", "c012" },
	[IR_add_slowly] = { "stp_add_to_row", "c0v1" },
	[IR_hand_over] = { "stp_map_hand_over", "c0" },
	[IR_settle] = { "stp_map_settle", "c0" },
	[IR_has_slice] = { "stp_has_slice", "c0vg" },
	[IR_remove_slice] = { "stp_remove_slice", "c0vg" },
	[IR_walk_next] = { "stp_walk_next", "c0" },
	[IR_walk_end] = { "stp_end_walk", "0" },

	[IR_sample] = { "stp_add_sample", "1l2" },
	[IR_clear] = { "memset", "0ze" },
	[IR_total] = { "stp_stat_extract", "c1l2" },
	[IR_extract] = { "stp_stat_extract", "c1l2" },
	[IR_quantile] = { "stp_stat_quantile", "c1l23" },
	[IR_require_samples] = { "stp_stat_require", "c1lh" },
	[IR_bucket] = { "stp_histogram_count", "c1l2" },
	[IR_print_histogram] = { "stp_histogram_print", "c1l" },
	[IR_format_histogram] = { "stp_histogram_string", "c21l" },

	[IR_lock_all] = { "stp_lock_all", "c" },
	[IR_unlock_all] = { "stp_unlock_all", "c" },
	[IR_let_cpus_run] = { "stp_let_cpus_run", "c" },
	[IR_lock] = { "stp_quick_lock", "c0" },

	[IR_set_budget] = { "stp_quick_set_budget", "c01" },
	[IR_afford] = { "stp_quick_afford", "c0" },
	[IR_nest] = { "stp_nest", "c" },
	[IR_need_stack] = { "stp_need_stack", "c0" },
	[IR_breathe] = { "stp_breathe", "c" },
	[IR_in_cgroup] = { "stp_in_cgroup_scope", "c" },

	[IR_divided_by_zero] = { "stp_divided_by_zero", "c" },
	[IR_no_overload_left] = { "stp_no_overload_left", "c0" },
	[IR_can_catch] = { "stp_may_catch", "c" },
	[IR_catch] = { "stp_catch_error", "c" },
};

static const uint8_t computations[IR_OPERATION_COUNT] = {
	[IR_subtract] = BPF_SUB,     [IR_multiply] = BPF_MUL, [IR_shift_left] = BPF_LSH,
	[IR_shift_right] = BPF_ARSH, [IR_bit_and] = BPF_AND,  [IR_shift_right_unsigned] = BPF_RSH,
	[IR_bit_or] = BPF_OR,	     [IR_bit_xor] = BPF_XOR,
};

static const uint8_t comparisons[IR_OPERATION_COUNT] = {
	[IR_equal] = BPF_JEQ,	       [IR_not_equal] = BPF_JNE, [IR_less] = BPF_JSLT,
	[IR_less_equal] = BPF_JSLE,    [IR_greater] = BPF_JSGT,	 [IR_greater_equal] = BPF_JSGE,
	[IR_below_unsigned] = BPF_JLT,
};

static struct code_value operand(struct translation *t, const struct ir_step *step, uint32_t index)
{
	return operand_value(t, &step->operands.items[index]);
}

static const struct placed_global *placed(const struct translation *t, const struct ir_step *step)
{
	return &t->c->globals[step->operands.items[0].global->number];
}

static int64_t share_offset(const struct translation *t, const struct ir_step *step)
{
	return (int64_t)(t->c->own_offset + step->operands.items[0].global->own_offset);
}

static struct code_value given_keys(const struct ir_step *step)
{
	uint32_t first = ir_fixed_count(step->operation);
	int64_t given = 0;

	for (uint32_t i = first; i < step->operands.count; i++)
		given |= (int64_t)(step->operands.items[i].kind != IR_NOTHING) << (i - first);
	return code_number(given);
}

static struct code_value saved_at(struct translation *t, const struct ir_step *step)
{
	return code_plus(&t->b, code_load(&t->b, 8, t->context, CONTEXT(saved)),
			 step->operands.items[0].number);
}

static struct code_value argument_for(struct translation *t, const struct ir_step *step,
				      char letter)
{
	switch (letter) {
	case 'c':
		return t->context;
	case 'l':
		return code_number(placed(t, step)->layout);
	case 'v':
		return list_operands(t, step, ir_fixed_count(step->operation), t->list);
	case 'o':
		return code_number(share_offset(t, step));
	case 'g':
		return given_keys(step);
	case 'n':
		return code_number(t->c->program->limits.string_size);
	case 's':
		return saved_at(t, step);
	case 'z':
		return code_number(0);
	case 'e':
		return code_number(placed(t, step)->value_size);
	case 'h':
		return code_number(image_text(&t->c->image, "a histogram"));
	default:
		return operand(t, step, letter - '0');
	}
}

static struct code_value call_by_form(struct translation *t, const struct ir_step *step,
				      struct call_form form)
{
	bool is_usual = step->operation == IR_divide || step->operation == IR_remainder ||
			step->operation == IR_saved_text || step->operation == IR_forget_text;
	struct code_value values[8];
	uint32_t count = 0;

	for (; form.arguments[count]; count++)
		values[count] = argument_for(t, step, form.arguments[count]);
	if (t->is_hot && step->operation == IR_sample)
		form.function = "stp_quick_sample";
	return call_library(t->c, &t->b, form.function,
			    t->is_hot && is_usual ? WISH_IN_LINE : WISH_NONE, values, count);
}

static void add_in_place(struct translation *t, int size, struct code_value base, int64_t offset,
			 int op, struct code_value more)
{
	code_store(&t->b, size, base, offset,
		   code_compute(&t->b, op, code_load(&t->b, size, base, offset), more));
}

/* What a row that may be none holds; or with `by_address`, where it does. */
static struct code_value row_value(struct translation *t, const struct ir_step *step,
				   int64_t otherwise, bool by_address)
{
	struct code_block *done = code_new_block(&t->b);
	struct code_value row = operand(t, step, 1);
	uint32_t result = code_register(&t->b), offset = placed(t, step)->value_offset;

	code_move(&t->b, result, code_number(otherwise));
	code_branch(&t->b, BPF_JEQ, row, code_number(0), done);
	code_move(&t->b, result,
		  by_address ? code_plus(&t->b, row, offset) : code_load(&t->b, 8, row, offset));
	code_place(&t->b, done);
	return code_read(result);
}

static struct code_value start_walk(struct translation *t, const struct ir_step *step)
{
	struct code_value walk = code_read(t->registers[step->result->number]);
	struct code_value keys = list_operands(t, step, ir_fixed_count(step->operation),
					       code_plus(&t->b, walk, sizeof(struct stp_walk)));

	return LIBRARY(t, "stp_start_walk", t->context, operand(t, step, 0), keys, given_keys(step),
		       walk, operand(t, step, 1), operand(t, step, 2), operand(t, step, 3),
		       operand(t, step, 4));
}

static struct code_value known_bucket(struct translation *t, const struct ir_step *step)
{
	struct code_value offset =
		code_compute(&t->b, BPF_LSH, operand(t, step, 2), code_number(3));

	return code_load(&t->b, 8, code_compute(&t->b, BPF_ADD, operand(t, step, 1), offset),
			 8 * (int64_t)step->operands.items[0].global->layout->histogram);
}

/* As stp_unlock(): the fence pairs with stp_try_lock() in stp_lock.h. */
static void unlock(struct translation *t, struct code_value base, int64_t offset)
{
	if (t->c->cpu->reorders_memory)
		code_fence(&t->b);
	code_store(&t->b, 4, base, offset, code_number(0));
}

static void translate_change(struct translation *t, const struct ir_step *step)
{
	switch (step->operation) {
	case IR_store:
		return code_store(&t->b, 8, operand(t, step, 0), 0, operand(t, step, 1));
	case IR_add_to:
		return add_in_place(t, 8, operand(t, step, 0), 0, BPF_ADD, operand(t, step, 1));
	case IR_record:
	case IR_event:
		return translate_record(t, step);
	case IR_unlock_own_share:
		return unlock(t, t->context, CONTEXT(lock));
	case IR_unlock:
		return unlock(t, operand(t, step, 0), 0);
	case IR_unlock_shard:
		unlock(t, operand(t, step, 1), 0);
		return add_in_place(t, 4, t->context, HIT(locks), BPF_SUB, code_number(1));
	case IR_charge:
		return add_in_place(t, 8, t->context, CONTEXT(budget), BPF_SUB,
				    operand(t, step, 0));
	case IR_unnest:
		return add_in_place(t, 4, t->context, CONTEXT(depth), BPF_SUB, code_number(1));
	case IR_pass:
		return code_store(&t->b, 8, t->passed, 0, code_number(1));
	default:
		abort();
	}
}

static struct code_value translate_other(struct translation *t, const struct ir_step *step)
{
	struct builder *b = &t->b;

	switch (step->operation) {
	case IR_load:
		return code_load(b, 8, operand(t, step, 0), 0);
	case IR_scalar:
	case IR_scalar_room:
		return operand(t, step, 0);
	case IR_own_share:
		return code_plus(b, t->context, (int64_t)CONTEXT(own) + share_offset(t, step));
	case IR_saved:
		return saved_at(t, step);
	case IR_find:
	case IR_make:
	case IR_remove:
	case IR_find_share:
	case IR_shard_lock:
		return translate_lookup(t, step);
	case IR_has_row:
		return code_compare(b, BPF_JNE, operand(t, step, 0), code_number(0));
	case IR_row_words:
		return code_plus(b, operand(t, step, 1), placed(t, step)->value_offset);
	case IR_row_long:
	case IR_row_statistic:
		return row_value(t, step, 0, step->operation == IR_row_statistic);
	case IR_row_text:
		return row_value(t, step, image_text(&t->c->image, ""), false);
	case IR_key_long:
	case IR_key_text:
		return code_load(b, 8, operand(t, step, 1),
				 placed(t, step)->first_key + 8 * step->operands.items[2].number);
	case IR_walk_start:
		return start_walk(t, step);
	case IR_known_bucket:
		return known_bucket(t, step);
	case IR_lock_own_share:
		return LIBRARY(t, "stp_quick_lock", t->context,
			       code_plus(b, t->context, CONTEXT(lock)));
	case IR_global_lock:
		return code_number(placed(t, step)->lock);
	case IR_may_sleep:
		return code_load(b, 1, t->context, CONTEXT(may_sleep));
	case IR_cpus_run:
		return code_load(b, 1, t->context, CONTEXT(lets_cpus_run));
	case IR_has_failed:
		return code_load(b, 1, t->context, CONTEXT(failed));
	case IR_error_origin:
		return code_load(b, 4, t->context, CONTEXT(error_origin));
	default:
		translate_change(t, step);
		return code_number(0);
	}
}

struct code_value translate_operation(struct translation *t, const struct ir_step *step)
{
	enum ir_operation operation = step->operation;

	if (call_forms[operation].function)
		return call_by_form(t, step, call_forms[operation]);
	if (!comparisons[operation] && !computations[operation] && operation != IR_add)
		return translate_other(t, step);
	struct code_value left = operand(t, step, 0), right = operand(t, step, 1);

	return comparisons[operation] ? code_compare(&t->b, comparisons[operation], left, right)
				      : code_compute(&t->b, computations[operation], left, right);
}

static struct code_value word_of_hit(struct translation *t, const struct ir_step *step,
				     size_t words)
{
	struct code_value offset =
		code_compute(&t->b, BPF_LSH, operand(t, step, 0), code_number(3));

	return code_load(&t->b, 8, code_compute(&t->b, BPF_ADD, t->context, offset),
			 (int64_t)words);
}

struct code_value translate_native(struct translation *t, const struct ir_step *step)
{
	const char *symbol = step->native->symbol;
	code_value_list values = { 0 };

	if (same_text(symbol, "stp_argument"))
		return word_of_hit(t, step, HIT(args));
	if (same_text(symbol, "stp_register_slot"))
		return word_of_hit(t, step, HIT(regs));
	if (same_text(symbol, "stp_symbol_address")) {
		symbol = "stp_known_address";
		t->c->reads_addresses = true;
	}
	vec_push(t->b.arena, &values, t->context);
	for (uint32_t i = 0; i < step->operands.count; i++)
		vec_push(t->b.arena, &values, operand(t, step, i));
	struct code_value result =
		call_library(t->c, &t->b, symbol, t->is_hot ? WISH_IN_LINE : WISH_NONE,
			     values.items, values.count);

	t->b.block->steps.items[t->b.block->steps.count - 1].is_steady = step->native->is_steady;
	return result;
}
