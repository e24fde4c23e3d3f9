/* The C of each operation in ir/operations.def.  In a template:
 *
 *	$0 to $9  an operand		$*  the operands after the fixed ones
 *	#0 to #9  a number, bare	$v  the same, as an array of union stp_value
 *	$l        the global's layout	$s  the same, as a struct stp_slice
 *	$o        the offset of its share	$r  the row, with its type
 *	$m        the number of the step's memo */
#include "translator/backends/c/printer.h"

#include <inttypes.h>
#include <string.h>

static const char *const templates[IR_OPERATION_COUNT] = {
	[IR_add] = "(u64)$0 + (u64)$1",
	[IR_subtract] = "(u64)$0 - (u64)$1",
	[IR_multiply] = "(u64)$0 * (u64)$1",
	[IR_divide] = "stp_divide($0, $1)",
	[IR_remainder] = "stp_remainder($0, $1)",
	[IR_shift_left] = "(u64)$0 << ($1 & 63)",
	[IR_shift_right] = "$0 >> ($1 & 63)",
	[IR_shift_right_unsigned] = "(u64)$0 >> ($1 & 63)",
	[IR_bit_and] = "$0 & $1",
	[IR_bit_or] = "$0 | $1",
	[IR_bit_xor] = "$0 ^ $1",
	[IR_equal] = "$0 == $1",
	[IR_not_equal] = "$0 != $1",
	[IR_less] = "$0 < $1",
	[IR_less_equal] = "$0 <= $1",
	[IR_greater] = "$0 > $1",
	[IR_greater_equal] = "$0 >= $1",
	[IR_below_unsigned] = "(u64)$0 < (u64)$1",

	[IR_compare] = "stp_string_compare($0, $1)",
	[IR_copy] = "stp_string_copy($0, $1, STP_STRING)",
	[IR_take] = "stp_string_take($0, $1)",
	[IR_join] = "stp_string_join($0, $1, $2)",
	[IR_format] = "stp_string_format($0, $1, $v)",
	[IR_marked_copy] = "stp_marked_copy($0, $1, $2)",
	[IR_marked_join] = "stp_marked_join($0, $1, $2, $3, $4)",
	[IR_marked_format] = "stp_marked_format($0, $1, $v, $2)",
	[IR_count_cut] = "stp_count_cut()",
	[IR_match] = "stp_regex_match(c, $0, $1, $2)",
	[IR_memory_length] = "stp_memory_length($1)",
	[IR_read_memory] = "stp_copy_memory(c, $0, $1, $2, $3)",

	[IR_load] = "*$0",
	[IR_store] = "*$0 = $1",
	[IR_add_to] = "*$0 += $1",
	[IR_scalar] = "(s64 *)&$0",
	[IR_scalar_room] = "$0",
	[IR_own_share] = "(s64 *)(c->own + $o)",
	[IR_gather] = "stp_gather_all((s64 *)&$0, $o, $l)",

	[IR_saved] = "(s64 *)(c->saved + #0)",
	[IR_saved_text] = "stp_saved_text(c->saved + #0)",
	[IR_save_text] = "stp_save_text(c, c->saved + #0, $1, $2)",
	[IR_forget_text] = "stp_forget_text(c, c->saved + #0)",

	[IR_find] = "$0_find($*)",
	[IR_make] = "$0_make(c, $*)",
	[IR_remove] = "$0_remove(c, $*)",
	[IR_has_row] = "!!$0",
	[IR_gather_row] = "stp_map_gather(&$0, $1)",
	[IR_row_words] = "(s64 *)&$r->value",
	[IR_row_long] = "$1 ? $r->value : 0",
	[IR_row_text] = "$1 ? $r->value : \"\"",
	[IR_row_statistic] = "$1 ? $r->value : (s64 *)0",
	[IR_key_long] = "$r->k#2",
	[IR_key_text] = "$r->k#2",
	[IR_set_row_text] = "stp_map_set_string(c, &$0, $1, $2)",
	[IR_find_share] = "$0_share(c, $m, $*)",
	[IR_add_slowly] = "$0_add_slowly(c, $*, $1)",
	[IR_hand_over] = "stp_map_hand_over(c, &$0)",
	[IR_settle] = "stp_map_settle(c, &$0)",
	[IR_has_slice] = "stp_map_has_slice(c, &$0, $s)",
	[IR_remove_slice] = "stp_map_remove_slice(c, &$0, $s)",

	[IR_walk_start] =
		"stp_walk_start(c, &$0, $s, (struct stp_order){ #1, #2, #3, stp_most_rows($4) })",
	[IR_walk_next] = "stp_walk_next(c, &$0)",
	[IR_walk_end] = "stp_walk_end(&$0)",

	[IR_sample] = "stp_stat_add($1, $l, $2)",
	[IR_clear] = "__builtin_memset($0, 0, sizeof($0))",
	[IR_total] = "stp_stat_extract(c, $1, $l, #2)",
	[IR_extract] = "stp_stat_extract(c, $1, $l, #2)",
	[IR_quantile] = "stp_stat_quantile(c, $1, $l, $2, $3)",
	[IR_require_samples] = "stp_stat_require(c, $1, $l, \"a histogram\")",
	[IR_bucket] = "stp_histogram_count(c, $1, $l, $2)",
	[IR_known_bucket] = "$1[($l)->histogram + $2]",
	[IR_print_histogram] = "stp_histogram_print(c, $1, $l)",
	[IR_format_histogram] = "stp_histogram_string(c, $2, $1, $l)",

	[IR_lock_own_share] = "stp_lock(c, &c->lock)",
	[IR_unlock_own_share] = "stp_unlock(&c->lock)",
	[IR_lock_all] = "stp_lock_all(c)",
	[IR_unlock_all] = "stp_unlock_all(c)",
	[IR_let_cpus_run] = "stp_let_cpus_run(c)",
	[IR_cpus_run] = "c->lets_cpus_run",
	[IR_global_lock] = "&$0_lock",
	[IR_shard_lock] = "&$0_shard($0_hash($*))->lock",
	[IR_lock] = "stp_lock(c, $0)",
	[IR_unlock] = "stp_unlock($0)",
	[IR_unlock_shard] = "stp_unlock($1)",

	[IR_set_budget] = "stp_set_budget(c, $0, $1)",
	[IR_charge] = "c->budget -= $0",
	[IR_afford] = "(c->budget -= $0) >= 0 || !stp_over_budget(c)",
	[IR_nest] = "stp_nest(c)",
	[IR_unnest] = "c->depth--",
	[IR_need_stack] = "stp_need_stack(c, #0)",
	[IR_may_sleep] = "c->may_sleep",
	[IR_breathe] = "stp_breathe(c)",
	[IR_in_cgroup] = "stp_in_cgroup_scope(c)",

	[IR_divided_by_zero] = "stp_divided_by_zero(c)",
	[IR_no_overload_left] = "stp_no_overload_left(c, $0)",
	[IR_pass] = "*passed = 1",
	[IR_has_failed] = "c->failed",
	[IR_can_catch] = "stp_can_catch(c)",
	[IR_catch] = "stp_catch(c)",
	[IR_error_origin] = "c->error_origin",
};

static const char *c_values(struct printer *p, const struct ir_step *step, uint32_t first)
{
	text_list values = { 0 };

	for (uint32_t i = first; i < step->operands.count; i++)
		vec_push(p->arena, &values, c_value(p, &step->operands.items[i]));
	return values.count ? textf(p, "(union stp_value[]){ %s }", c_list(p, NULL, &values))
			    : "STP_NULL";
}

/* A walk looks at its keys until it ends, so they are kept beside it. */
static const char *c_slice(struct printer *p, const struct ir_step *step, uint32_t first)
{
	const char *kept = step->operation == IR_walk_start
				   ? textf(p, "%s_keys", c_register(p, step->result))
				   : NULL;
	uint32_t given = 0;

	for (uint32_t i = first; i < step->operands.count; i++) {
		if (step->operands.items[i].kind == IR_NOTHING)
			continue;
		given |= 1U << (i - first);
		if (kept)
			emit(p, "%s[%u] = (union stp_value)%s;", kept, i - first,
			     c_value(p, &step->operands.items[i]));
	}
	return textf(p, "(struct stp_slice){ %s, %#x }",
		     !given ? "STP_NULL"
		     : kept ? kept
			    : c_values(p, step, first),
		     given);
}

static const char *fill(struct printer *p, const struct ir_step *step, char mark, char letter)
{
	const struct ir_operand *operands = step->operands.items;
	uint32_t fixed = ir_fixed_count(step->operation);
	text_list rest;

	if (mark == '#')
		return textf(p, "%" PRId64, operands[letter - '0'].number);
	switch (letter) {
	case '*':
		rest = c_operands(p, &step->operands, fixed);
		return c_list(p, NULL, &rest);
	case 'v':
		return c_values(p, step, fixed);
	case 's':
		return c_slice(p, step, fixed);
	case 'l':
		return c_layout(p, operands[0].global);
	case 'm':
		return textf(p, "%u", step->memo);
	case 'o':
		return textf(p, "%" PRIu64, operands[0].global->own_offset);
	case 'r':
		return textf(p, "((struct %s_row *)%s)", c_operand(p, &operands[0]),
			     c_operand(p, &operands[1]));
	default:
		return c_operand(p, &operands[letter - '0']);
	}
}

/* Returns false if the step must look its keys up in the usual way. */
static bool print_by_link(struct printer *p, const struct ir_step *step)
{
	const struct ir_search *earlier = ir_earlier_search(&p->searches, step);
	const char *link = earlier && earlier->has_row ? earlier->data : NULL;
	const char *g = global_name(p, step->operands.items[0].global),
		   *keys = fill(p, step, '$', '*');

	if (!link && step->operation != IR_find)
		return false;
	if (!link) {
		link = textf(p, "link%u", p->link_count++);
		emit(p, "struct stp_row **%s = %s_link(%s);", link, g, keys);
		ir_note_search(p->arena, &p->searches, (struct ir_search){ step, true, link });
	}
	print_result(p, step,
		     step->operation == IR_remove ? textf(p, "%s_unlink(c, %s, %s)", g, link, keys)
		     : step->operation == IR_make
			     ? textf(p, "(void *)*%s ?: %s_make(c, %s)", link, g, keys)
			     : textf(p, "(void *)*%s", link));
	return true;
}

void print_operation(struct printer *p, const struct ir_step *step)
{
	const char *form = templates[step->operation];
	AUTO_BUFFER struct buffer text = { 0 };

	if (step->operation == IR_record || step->operation == IR_event) {
		print_record(p, step);
		return;
	}
	if ((step->operation == IR_find || step->operation == IR_make ||
	     step->operation == IR_remove) &&
	    keeps_links(step->operands.items[0].global) && print_by_link(p, step))
		return;
	/* The compiler reuses the stack that an array takes only once its block has ended. */
	bool has_array = strstr(form, "$v") || strstr(form, "$s");

	if (has_array)
		emit_open(p, "%s", "/* one step */");
	for (; *form; form++) {
		if (*form != '$' && *form != '#') {
			buffer_add_char(&text, *form);
			continue;
		}
		buffer_add_text(&text, fill(p, step, form[0], form[1]));
		form++;
	}
	print_result(p, step, buffer_text(&text));
	if (has_array)
		emit_close(p, "");
}
