/* The storage of each global, and the look-up of an array's keys, which is inlined for speed. */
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

static const char *key_type(const struct ir_global *global, uint32_t index)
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

static uint32_t strings_in_row(const struct ir_global *global)
{
	uint32_t count = global->value.is_string;

	for (uint32_t i = 0; i < global->keys.count; i++)
		count += global->keys.items[i].is_string;
	return count;
}

/* Whether its rows are added and removed by the script's own C. */
static bool is_bare(const struct ir_global *global)
{
	return global->sharing != SHARING_SPLIT && !strings_in_row(global);
}

/* Other CPUs add rows to a split array at any time. */
bool keeps_links(const struct ir_global *global)
{
	return global->sharing != SHARING_SPLIT &&
	       strings_in_row(global) == global->value.is_string;
}

static void emit_row_type(struct printer *p, const struct ir_global *global, const char *g)
{
	emit_open(p, "struct %s_row", g);
	emit(p, "struct stp_row head;");
	if (global->sharing == SHARING_SPLIT)
		emit(p, "s64 **shares;");
	for (uint32_t i = 0; i < global->keys.count; i++)
		emit(p, "%sk%u;", key_type(global, i), i);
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

static const char *keys_as_values(struct printer *p, const struct ir_global *global)
{
	text_list values = { 0 };

	for (uint32_t i = 0; i < global->keys.count; i++)
		vec_push(p->arena, &values,
			 textf(p, "{ .%s = k%u }",
			       global->keys.items[i].is_string ? "text" : "number", i));
	return textf(p, "(union stp_value[]){ %s }", c_list(p, NULL, &values));
}

static void emit_add(struct printer *p, const struct ir_global *global, const char *g,
		     const text_list *parameters)
{
	/* Apart, so that the array of keys costs a handler no stack protector. */
	emit_open(p, "%s struct %s_row *%s_add(%s)", is_bare(global) ? "STP_LOCAL" : "STP_APART", g,
		  g, c_list(p, "struct stp_context *c, u32 hash", parameters));
	if (!is_bare(global)) {
		emit(p, "return (void *)stp_map_add(c, &%s, hash, %s);", g,
		     keys_as_values(p, global));
		emit_close(p, "");
		return;
	}
	emit(p, "struct %s_row *row = (void *)stp_take_row(c, &%s, %s_shard(hash), %d);", g, g, g,
	     global->lends_rows);
	emit(p, "if (!row) return row;");
	emit(p, "stp_chain_row(%s_shard(hash), &row->head, hash);", g);
	if (global->is_walked)
		emit(p, "stp_list_row(%s_shard(hash), &row->head, %d);", g,
		     global->sharing == SHARING_SHARDED && global->is_ordered);
	for (uint32_t i = 0; i < global->keys.count; i++)
		emit(p, "row->k%u = k%u;", i, i);
	emit(p, "__builtin_memset(&row->value, 0, sizeof(row->value));");
	emit(p, "return row;");
	emit_close(p, "");
}

enum search {
	SEARCH_WHOLE,
	SEARCH_LIVE,	/* where hot handlers add to a split array */
	SEARCH_QUICKLY, /* the same, for strings that are aligned */
};

/* Leaves `row` at the row that passes the tests, or NULL. */
static void emit_chain(struct printer *p, const struct ir_global *global, const char *g,
		       enum search search, const text_list *tests)
{
	bool is_split = global->sharing == SHARING_SPLIT;

	emit(p, "struct %s_row *row = (void *)%s(%s_shard(hash)%s, hash);", g,
	     is_split ? "stp_split_chain" : "*stp_bucket", g,
	     search != SEARCH_WHOLE && global->is_handed_over ? " + STP_LIVE" : "");
	emit(p, "while (row && !stp_likely(%s))", text_list_join(p->arena, tests, " && "));
	emit(p, "\trow = (void *)%s;", is_split ? "stp_split_next(&row->head)" : "row->head.chain");
}

static void emit_search(struct printer *p, const struct ir_global *global, const char *g,
			enum search search)
{
	text_list tests = { 0 };

	for (uint32_t i = 0; i < global->keys.count; i++)
		if (global->keys.items[i].is_string && !tests.count)
			vec_push(p->arena, &tests, "row->head.hash == hash");
	for (uint32_t i = 0; i < global->keys.count; i++)
		vec_push(p->arena, &tests,
			 textf(p,
			       !global->keys.items[i].is_string ? "row->k%u == k%u"
			       : search == SEARCH_QUICKLY
				       ? "stp_same_words(row->k%u, k%u)"
				       : "stp_string_equal(row->k%u, k%u, STP_STRING)",
			       i, i));
	emit_chain(p, global, g, search, &tests);
}

/* A link is what points to the keys' row, or the end of their chain. */
static void emit_links(struct printer *p, const struct ir_global *global, const char *g,
		       const text_list *parameters, const char *keys)
{
	text_list tests = { 0 };

	for (uint32_t i = 0; i < global->keys.count; i++)
		vec_push(p->arena, &tests,
			 textf(p, "((struct %s_row *)*link)->k%u == k%u", g, i, i));
	emit_open(p, "STP_LOCAL struct stp_row **%s_link(%s)", g, c_list(p, NULL, parameters));
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit(p, "struct stp_row **link = stp_bucket(%s_shard(hash), hash);", g);
	emit(p, "while (*link && !stp_likely(%s))", text_list_join(p->arena, &tests, " && "));
	emit(p, "\tlink = &(*link)->chain;");
	emit(p, "return link;");
	emit_close(p, "");

	emit_open(p, "STP_LOCAL void %s_unlink(%s)", g,
		  c_list(p, "struct stp_context *c, struct stp_row **link", parameters));
	emit(p, "struct stp_row *row = *link;");
	if (is_bare(global)) {
		emit(p, "struct stp_shard *shard = %s_shard(%s_hash(%s));", g, g, keys);
		emit(p, "if (!row) return;");
		emit(p, "*link = row->chain;");
		if (global->is_walked)
			emit(p, "stp_unlist_row(shard, row);");
		emit(p, "stp_spare_row(shard, row, %d);", global->lends_rows);
	} else {
		emit(p, "stp_map_remove(c, &%s, row);", g);
	}
	emit_close(p, "");
}

static void emit_remove(struct printer *p, const struct ir_global *global, const char *g,
			const text_list *parameters, const char *keys)
{
	if (keeps_links(global))
		emit_links(p, global, g, parameters, keys);
	emit_open(p, "STP_LOCAL void %s_remove(%s)", g,
		  c_list(p, "struct stp_context *c", parameters));
	if (keeps_links(global))
		emit(p, "%s_unlink(c, %s_link(%s), %s);", g, g, keys, keys);
	else
		emit(p, "stp_map_remove(c, &%s, (void *)%s_find(%s));", g, g, keys);
	emit_close(p, "");
}

/* For where every string among the keys ends in its first word, as most names do. */
static void emit_short_search(struct printer *p, const struct ir_global *global, const char *g)
{
	text_list ends = { 0 }, tests = { 0 };
	const char *hash = "0";

	vec_each(key, &global->keys) {
		const char *k = textf(p, "k%u", key_index);

		if (!key.is_string) {
			hash = textf(p, "stp_hash_long(%s, %s)", hash, k);
			vec_push(p->arena, &tests, textf(p, "row->%s == %s", k, k));
			continue;
		}
		emit(p, "if (stp_unlikely(!stp_is_aligned(%s))) return STP_NULL;", k);
		emit(p, "u64 %s_ends = stp_word_ends(stp_first_word(%s));", k, k);
		emit(p, "u64 %s_word = stp_word_trimmed(stp_first_word(%s), %s_ends);", k, k, k);
		vec_push(p->arena, &ends, textf(p, "%s_ends", k));
		hash = textf(p, "stp_hash_word(%s, %s_word)", hash, k);
		vec_push(p->arena, &tests,
			 textf(p, "stp_word_trimmed(stp_first_word(row->%s), %s_ends) == %s_word",
			       k, k, k));
	}
	if (!ends.count)
		return;
	emit_open(p, "if (stp_likely(%s))", text_list_join(p->arena, &ends, " && "));
	emit(p, "u32 hash = stp_hash_finish(%s);", hash);
	emit_chain(p, global, g, SEARCH_QUICKLY, &tests);
	emit(p, "return row;");
	emit_close(p, "");
}

/* The usual hit finds its CPU's share without a call.  All else is left to the slow way. */
static void emit_share(struct printer *p, const struct ir_global *global, const char *g,
		       const text_list *parameters, const char *keys)
{
	const char *head = c_list(p, "struct stp_context *c", parameters);

	emit_open(p, "STP_LOCAL void *%s_live(%s)", g, c_list(p, NULL, parameters));
	emit_short_search(p, global, g);
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit_search(p, global, g, SEARCH_QUICKLY);
	emit(p, "return row;");
	emit_close(p, "");

	emit_open(p, "STP_INLINE s64 *%s_share(%s)", g,
		  c_list(p, "struct stp_context *c, u32 memo", parameters));
	emit(p, "struct stp_split_row *row = memo ? stp_recall(c, memo, &%s) : STP_NULL;", g);
	emit_open(p, "if (!memo || stp_unlikely(!row))");
	emit(p, "if (!(row = %s_live(%s))) return STP_NULL;", g, keys);
	emit(p, "if (memo) stp_remember(c, memo, &%s, row);", g);
	emit_close(p, "");
	emit(p, "return stp_own_share(c, row);");
	emit_close(p, "");

	emit_open(p, "STP_APART void %s_add_slowly(%s, s64 value)", g, head);
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit_search(p, global, g, SEARCH_LIVE);
	emit(p, "if (!row) row = (void *)stp_map_add_split(c, &%s, hash, %s);", g,
	     keys_as_values(p, global));
	emit(p, "if (row) stp_map_add_value(c, &%s, (void *)row, value);", g);
	emit_close(p, "");
}

static void emit_look_up(struct printer *p, const struct ir_global *global, const char *g)
{
	text_list parameters = { 0 }, names = { 0 };
	const char *hash = "0";

	for (uint32_t i = 0; i < global->keys.count; i++) {
		vec_push(p->arena, &parameters, textf(p, "%sk%u", key_type(global, i), i));
		vec_push(p->arena, &names, textf(p, "k%u", i));
		hash = textf(p, "stp_hash_%s(%s, k%u)",
			     global->keys.items[i].is_string ? "string" : "long", hash, i);
	}
	const char *keys = c_list(p, NULL, &names);

	emit_open(p, "STP_INLINE u32 %s_hash(%s)", g, c_list(p, NULL, &parameters));
	emit(p, "return stp_hash_finish(%s);", hash);
	emit_close(p, "");

	emit_open(p, "STP_INLINE struct %s_row *%s_look(%s)", g, g,
		  c_list(p, "u32 hash", &parameters));
	emit_search(p, global, g, SEARCH_WHOLE);
	emit(p, "return row;");
	emit_close(p, "");

	emit_open(p, "STP_LOCAL struct %s_row *%s_find(%s)", g, g, c_list(p, NULL, &parameters));
	emit(p, "return %s_look(%s_hash(%s), %s);", g, g, keys, keys);
	emit_close(p, "");

	emit_add(p, global, g, &parameters);

	emit_open(p, "STP_LOCAL struct %s_row *%s_make(%s)", g, g,
		  c_list(p, "struct stp_context *c", &parameters));
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit(p, "struct %s_row *row = %s_look(hash, %s);", g, g, keys);
	emit(p, "return row ? row : %s_add(c, hash, %s);", g, keys);
	emit_close(p, "");

	emit_remove(p, global, g, &parameters, keys);
	if (global->sharing == SHARING_SPLIT)
		emit_share(p, global, g, &parameters, keys);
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
		emit_look_up(p, global, g);
	} else {
		emit_scalar(p, global, g);
	}
}
