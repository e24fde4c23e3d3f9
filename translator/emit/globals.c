/* The storage of each global, and the look-up of an array's keys, which is inlined for speed. */
#include "translator/emit/emit.h"

#include <inttypes.h>

const char *global_name(struct emitter *em, const struct global *global)
{
	return textf(em, "g%u", global->variable.id);
}

static void emit_layout(struct emitter *em, const struct global *global, const char *g)
{
	const struct stp_stat_layout *layout = &global->layout;

	emit_open(em, "static const struct stp_stat_layout %s_layout =", g);
	emit(em, ".name = %s, .words = %u, .squares = %u, .histogram = %u, .quantiles = %u,",
	     c_string(em, global->decl->name), layout->words, layout->squares, layout->histogram,
	     layout->quantiles);
	emit(em, ".shape = { %u, %u, %s, %s, %s },", layout->shape.kind, layout->shape.buckets,
	     c_number(em, layout->shape.low), c_number(em, layout->shape.high),
	     c_number(em, layout->shape.step));
	emit_close(em, ";");
}

static const char *storage(struct emitter *em, const struct global *global, enum type type,
			   const char *name)
{
	if (type == TYPE_STATISTIC)
		return textf(em, "s64 %s[%u]", name, global->layout.words);
	if (type != TYPE_STRING)
		return textf(em, "s64 %s", name);
	return textf(em, "char %s[%s] STP_ALIGNED", name,
		     global->variable.value.origin == STP_MARKED ? "STP_MARKED_SIZE(STP_STRING)"
								 : "STP_STRING");
}

static void emit_scalar(struct emitter *em, const struct global *global, const char *g)
{
	const struct expr *initial = global->decl->initial;
	const char *declaration = storage(em, global, global->variable.value.type, g);

	if (!initial)
		emit(em, "static %s;", declaration);
	else
		emit(em, "static %s = %s;", declaration,
		     initial->kind == EXPR_STRING ? c_initial_string(em, initial->text)
						  : c_number(em, initial->number));
}

static uint32_t strings_in_row(const struct global *global)
{
	uint32_t count = global->variable.value.type == TYPE_STRING;

	for (uint32_t i = 0; i < global->arity; i++)
		count += global->keys[i].type == TYPE_STRING;
	return count;
}

/* Whether its rows are added and removed by the script's own C. */
static bool is_bare(const struct global *global)
{
	return global->sharing != SHARING_SPLIT && !strings_in_row(global);
}

static bool lends_rows(const struct global *global)
{
	return global->sharing == SHARING_SHARDED && !global->grows;
}

static void emit_row_type(struct emitter *em, const struct global *global, const char *g)
{
	enum type type = global->variable.value.type;

	emit_open(em, "struct %s_row", g);
	emit(em, "struct stp_row head;");
	if (global->sharing == SHARING_SPLIT)
		emit(em, "s64 **shares;");
	for (uint32_t i = 0; i < global->arity; i++)
		emit(em, "%sk%u;", c_type(global->keys[i].type), i);
	emit(em, "%s;",
	     type == TYPE_STRING ? "const char *value" : storage(em, global, type, "value"));
	emit_close(em, ";");

	emit_open(em, "static const struct stp_key %s_keys[] =", g);
	for (uint32_t i = 0; i < global->arity; i++)
		emit(em, "{ __builtin_offsetof(struct %s_row, k%u), %d, %d },", g, i,
		     global->keys[i].type == TYPE_STRING, global->keys[i].origin == STP_MARKED);
	emit_close(em, ";");
}

static void emit_map(struct emitter *em, const struct global *global, const char *g)
{
	enum type type = global->variable.value.type;
	bool is_sharded = global->sharing == SHARING_SHARDED;

	emit(em, "static struct stp_shard %s_shards[%s];", g, is_sharded ? "STP_SHARDS" : "1");
	emit_open(em, "static struct stp_map %s =", g);
	emit(em, ".name = %s, .shards = %s_shards, .keys = %s_keys, .key_count = %u,",
	     c_string(em, global->decl->name), g, g, global->arity);
	emit(em, ".capacity = %" PRId64 ", .sizing = STP_SIZE_%s,", global->capacity,
	     global->grows	  ? "GROWS"
	     : global->decl->size ? "DECLARED"
				  : "BY_FLAG");
	emit(em, ".row_size = sizeof(struct %s_row),", g);
	emit(em, ".value_offset = __builtin_offsetof(struct %s_row, value),", g);
	emit(em, ".value_size = sizeof(((struct %s_row *)0)->value),", g);
	if (type == TYPE_STATISTIC)
		emit(em, ".stat = &%s_layout,", g);
	emit(em, ".strings = %u, .holds_strings = %d, .wraps = %d,", strings_in_row(global),
	     type == TYPE_STRING, global->decl->wraps);
	emit(em, ".holds_marks = %d,", global->variable.value.origin == STP_MARKED);
	emit(em, ".is_sharded = %d, .is_split = %d, .is_ordered = %d,", is_sharded,
	     global->sharing == SHARING_SPLIT,
	     global->has_sorted_walk || (is_sharded && global->has_plain_walk));
	emit(em, ".lends_rows = %d,", lends_rows(global));
	emit(em, ".is_live = %d, .fills_in_report = %d,", global->sharing != SHARING_CONSTANT,
	     global->fills_in_report);
	emit_close(em, ";");

	emit_open(em, "STP_INLINE struct stp_shard *%s_shard(u32 hash)", g);
	emit(em, "return %s_shards%s;", g, is_sharded ? " + stp_shard_number(hash)" : "");
	emit_close(em, "");
}

static void emit_add(struct emitter *em, const struct global *global, const char *g,
		     const text_list *parameters)
{
	bool is_split = global->sharing == SHARING_SPLIT;
	text_list values = { 0 };

	/* Apart, so that the array of keys costs a handler no stack protector. */
	emit_open(em, "%s struct %s_row *%s_add(%s)", is_bare(global) ? "STP_LOCAL" : "STP_APART",
		  g, g, c_list(em, "struct stp_context *c, u32 hash", parameters));
	if (!is_bare(global)) {
		for (uint32_t i = 0; i < global->arity; i++)
			vec_push(em->arena, &values,
				 textf(em, "{ .%s = k%u }", c_member(global->keys[i].type), i));
		emit(em, "return (void *)stp_map_add%s(c, &%s, hash, (union stp_value[]){ %s });",
		     is_split ? "_split" : "", g, c_list(em, NULL, &values));
		emit_close(em, "");
		return;
	}
	emit(em, "struct %s_row *row = (void *)stp_take_row(c, &%s, %s_shard(hash), %d);", g, g, g,
	     lends_rows(global));
	emit(em, "if (!row) return row;");
	emit(em, "stp_link_row(%s_shard(hash), &row->head, hash, %d);", g,
	     global->sharing == SHARING_SHARDED);
	for (uint32_t i = 0; i < global->arity; i++)
		emit(em, "row->k%u = k%u;", i, i);
	emit(em, "__builtin_memset(&row->value, 0, sizeof(row->value));");
	emit(em, "return row;");
	emit_close(em, "");
}

/* Leaves `row` at the keys' row, or NULL. The quick way takes only aligned strings. */
static void emit_search(struct emitter *em, const struct global *global, const char *g,
			bool is_quick)
{
	bool is_split = global->sharing == SHARING_SPLIT;
	text_list tests = { 0 };

	for (uint32_t i = 0; i < global->arity; i++)
		if (global->keys[i].type == TYPE_STRING && !tests.count)
			vec_push(em->arena, &tests, "row->head.hash == hash");
	for (uint32_t i = 0; i < global->arity; i++)
		vec_push(em->arena, &tests,
			 textf(em,
			       global->keys[i].type != TYPE_STRING ? "row->k%u == k%u"
			       : is_quick			   ? "stp_same_words(row->k%u, k%u)"
					  : "stp_string_equal(row->k%u, k%u, STP_STRING)",
			       i, i));
	emit(em, "struct %s_row *row = (void *)%s(%s_shard(hash), hash);", g,
	     is_split ? "stp_split_chain" : "*stp_bucket", g);
	emit(em, "while (row && !stp_likely(%s))", text_list_join(em->arena, &tests, " && "));
	emit(em, "\trow = (void *)%s;",
	     is_split ? "stp_split_next(&row->head)" : "row->head.chain");
}

static void emit_remove(struct emitter *em, const struct global *global, const char *g,
			const text_list *parameters, const char *keys)
{
	emit_open(em, "STP_LOCAL void %s_remove(%s)", g,
		  c_list(em, "struct stp_context *c", parameters));
	emit(em, "u32 hash = %s_hash(%s);", g, keys);
	emit(em, "struct stp_row *row = (void *)%s_look(hash, %s);", g, keys);
	if (is_bare(global)) {
		emit(em, "if (!row) return;");
		emit(em, "stp_unlink_row(%s_shard(hash), row, hash);", g);
		emit(em, "stp_spare_row(%s_shard(hash), row, %d);", g, lends_rows(global));
	} else {
		emit(em, "stp_map_remove(c, &%s, row);", g);
	}
	emit_close(em, "");
}

/* The usual hit finds its CPU's share without a call.  All else is left to the slow way. */
static void emit_share(struct emitter *em, const struct global *global, const char *g,
		       const text_list *parameters, const char *keys)
{
	const char *head = c_list(em, "struct stp_context *c", parameters);

	emit_open(em, "STP_LOCAL s64 *%s_share(%s)", g, head);
	for (uint32_t i = 0; i < global->arity; i++)
		if (global->keys[i].type == TYPE_STRING)
			emit(em, "if (stp_unlikely(!stp_is_aligned(k%u))) return STP_NULL;", i);
	emit(em, "u32 hash = %s_hash(%s);", g, keys);
	emit_search(em, global, g, true);
	emit(em, "return row ? stp_own_share(c, (void *)row) : STP_NULL;");
	emit_close(em, "");

	emit_open(em, "STP_APART void %s_add_slowly(%s, s64 value)", g, head);
	emit(em, "void *row = %s_make(c, %s);", g, keys);
	emit(em, "if (row) stp_map_add_value(c, &%s, row, value);", g);
	emit_close(em, "");
}

static void emit_look_up(struct emitter *em, const struct global *global, const char *g)
{
	text_list parameters = { 0 }, names = { 0 };
	const char *hash = "0";

	for (uint32_t i = 0; i < global->arity; i++) {
		enum type type = global->keys[i].type;

		vec_push(em->arena, &parameters, textf(em, "%sk%u", c_type(type), i));
		vec_push(em->arena, &names, textf(em, "k%u", i));
		hash = textf(em, "stp_hash_%s(%s, k%u)", type_name(type), hash, i);
	}
	const char *keys = c_list(em, NULL, &names);

	emit_open(em, "STP_INLINE u32 %s_hash(%s)", g, c_list(em, NULL, &parameters));
	emit(em, "return stp_hash_finish(%s);", hash);
	emit_close(em, "");

	emit_open(em, "STP_INLINE struct %s_row *%s_look(%s)", g, g,
		  c_list(em, "u32 hash", &parameters));
	emit_search(em, global, g, false);
	emit(em, "return row;");
	emit_close(em, "");

	emit_open(em, "STP_LOCAL struct %s_row *%s_find(%s)", g, g, c_list(em, NULL, &parameters));
	emit(em, "return %s_look(%s_hash(%s), %s);", g, g, keys, keys);
	emit_close(em, "");

	emit_add(em, global, g, &parameters);

	emit_open(em, "STP_LOCAL struct %s_row *%s_make(%s)", g, g,
		  c_list(em, "struct stp_context *c", &parameters));
	emit(em, "u32 hash = %s_hash(%s);", g, keys);
	emit(em, "struct %s_row *row = %s_look(hash, %s);", g, g, keys);
	emit(em, "return row ? row : %s_add(c, hash, %s);", g, keys);
	emit_close(em, "");

	emit_remove(em, global, g, &parameters, keys);
	if (global->sharing == SHARING_SPLIT)
		emit_share(em, global, g, &parameters, keys);
}

void emit_global(struct emitter *em, struct global *global)
{
	const char *g = global_name(em, global);

	emit(em, "\n%s", c_comment(em, textf(em, "global %s", global->decl->name)));
	if (global->sharing == SHARING_SPLIT && !global->arity) {
		global->own_offset = em->own_size;
		em->own_size += sizeof(s64) * (global->layout.words ? global->layout.words : 1);
	}
	if (global->sharing == SHARING_LOCKED)
		emit(em, "static u32 %s_lock __attribute__((__aligned__(64)));", g);
	if (global->variable.value.type == TYPE_STATISTIC)
		emit_layout(em, global, g);
	if (global->arity) {
		emit_row_type(em, global, g);
		emit_map(em, global, g);
		emit_look_up(em, global, g);
	} else {
		emit_scalar(em, global, g);
	}
}
