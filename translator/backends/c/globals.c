/* The storage of each global. */
#include "translator/backends/c/printer.h"

#include <inttypes.h>

const char *global_name(struct printer *p, const struct ir_global *global)
{
	return textf(p, "g%u", global->number);
}

const char *c_layout(struct printer *p, const struct ir_global *global)
{
	return global->layout ? textf(p, "&%s_layout", global_name(p, global)) : "STP_NULL";
}

const char *c_key_type(const struct ir_global *global, uint32_t index)
{
	return c_type(global->keys.items[index].is_string ? IR_STRING : IR_LONG);
}

static void emit_layout(struct printer *p, const struct ir_global *global, const char *g)
{
	const struct stp_stat_layout *layout = global->layout;

	emit_open(p, "static const struct stp_stat_layout %s_layout =", g);
	emit(p, ".name = %s, .words = %u, .squares = %u, .histogram = %u, .quantiles = %u,",
	     c_string(p, global->name), layout->words, layout->squares, layout->histogram,
	     layout->quantiles);
	emit(p, ".shape = { %u, %u, %s, %s, %s },", layout->shape.kind, layout->shape.buckets,
	     c_number(p, layout->shape.low), c_number(p, layout->shape.high),
	     c_number(p, layout->shape.step));
	emit_close(p, ";");
}

static const char *storage(struct printer *p, const struct ir_global *global, const char *name)
{
	if (global->layout)
		return textf(p, "s64 %s[%u]", name, global->layout->words);
	if (!global->value.is_string)
		return textf(p, "s64 %s", name);
	return textf(p, "char %s[%s] STP_ALIGNED", name,
		     global->value.is_marked ? "STP_MARKED_SIZE(STP_STRING)" : "STP_STRING");
}

static void emit_scalar(struct printer *p, const struct ir_global *global, const char *g)
{
	const struct ir_operand *initial = &global->initial;

	if (initial->kind == IR_NOTHING)
		emit(p, "static %s;", storage(p, global, g));
	else
		emit(p, "static %s = %s;", storage(p, global, g),
		     initial->kind == IR_TEXT ? c_string(p, initial->text)
					      : c_number(p, initial->number));
}

uint32_t strings_in_row(const struct ir_global *global)
{
	uint32_t count = global->value.is_string;

	for (uint32_t i = 0; i < global->keys.count; i++)
		count += global->keys.items[i].is_string;
	return count;
}

static void emit_row_type(struct printer *p, const struct ir_global *global, const char *g)
{
	emit_open(p, "struct %s_row", g);
	emit(p, "struct stp_row head;");
	if (global->sharing == SHARING_SPLIT)
		emit(p, "s64 **shares;");
	for (uint32_t i = 0; i < global->keys.count; i++)
		emit(p, "%sk%u;", c_key_type(global, i), i);
	emit(p, "%s;", global->value.is_string ? "const char *value" : storage(p, global, "value"));
	emit_close(p, ";");

	emit_open(p, "static const struct stp_key %s_keys[] =", g);
	for (uint32_t i = 0; i < global->keys.count; i++)
		emit(p, "{ __builtin_offsetof(struct %s_row, k%u), %d, %d },", g, i,
		     global->keys.items[i].is_string, global->keys.items[i].is_marked);
	emit_close(p, ";");
}

static void emit_map(struct printer *p, const struct ir_global *global, const char *g)
{
	bool is_sharded = global->sharing == SHARING_SHARDED;

	emit(p, "static struct stp_shard %s_shards[%s];", g,
	     is_sharded		      ? "STP_SHARDS"
	     : global->is_handed_over ? "STP_TABLES"
				      : "1");
	emit_open(p, "static struct stp_map %s =", g);
	emit(p, ".name = %s, .shards = %s_shards, .keys = %s_keys, .key_count = %u,",
	     c_string(p, global->name), g, g, global->keys.count);
	emit(p, ".capacity = %" PRId64 ", .sizing = %d,", global->capacity, global->sizing);
	emit(p, ".row_size = sizeof(struct %s_row),", g);
	emit(p, ".value_offset = __builtin_offsetof(struct %s_row, value),", g);
	emit(p, ".value_size = sizeof(((struct %s_row *)0)->value),", g);
	if (global->layout)
		emit(p, ".stat = &%s_layout,", g);
	emit(p, ".strings = %u, .holds_strings = %d, .wraps = %d,", strings_in_row(global),
	     global->value.is_string, global->wraps);
	emit(p, ".holds_marks = %d,", global->value.is_marked);
	emit(p, ".is_sharded = %d, .is_split = %d, .is_ordered = %d,", is_sharded,
	     global->sharing == SHARING_SPLIT, global->is_ordered);
	emit(p, ".lends_rows = %d, .is_handed_over = %d,", global->lends_rows,
	     global->is_handed_over);
	emit(p, ".is_live = %d, .fills_in_report = %d,", global->sharing != SHARING_CONSTANT,
	     global->fills_in_report);
	emit_close(p, ";");

	emit_open(p, "STP_INLINE struct stp_shard *%s_shard(u32 hash)", g);
	emit(p, "return %s_shards%s;", g, is_sharded ? " + stp_shard_number(hash)" : "");
	emit_close(p, "");
}

void print_global(struct printer *p, const struct ir_global *global)
{
	const char *g = global_name(p, global);

	emit(p, "\n%s", c_comment(p, textf(p, "global %s", global->name)));
	if (global->sharing == SHARING_LOCKED)
		emit(p, "static u32 %s_lock __attribute__((__aligned__(64)));", g);
	if (global->layout)
		emit_layout(p, global, g);
	if (global->keys.count) {
		emit_row_type(p, global, g);
		emit_map(p, global, g);
		print_lookups(p, global);
	} else {
		emit_scalar(p, global, g);
	}
}
