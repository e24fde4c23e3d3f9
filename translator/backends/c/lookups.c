/* The functions that find, add and remove the rows of an array.  Each array has its own, for speed.
 */
#include "translator/backends/c/printer.h"

/* Whether its rows are added and removed by the script's own C. */
static bool is_bare(const struct ir_global *global)
{
	return global->sharing != SHARING_SPLIT && !strings_in_row(global);
}

static bool has_string_key(const struct ir_global *global)
{
	return strings_in_row(global) > global->value.is_string;
}

/* Other CPUs add rows to a split array at any time. */
bool keeps_links(const struct ir_global *global)
{
	return global->sharing != SHARING_SPLIT && !has_string_key(global);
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
	SEARCH_ALIGNED, /* the same, for strings that are aligned */
	SEARCH_SHORT,	/* and that end in their first word, kN_word, as most names do */
};

/* A short string's hash is that of its word. */
static const char *hash_of_keys(struct printer *p, const struct ir_global *global,
				enum search search)
{
	const char *hash = "0";

	vec_each(key, &global->keys)
		hash = textf(p,
			     !key.is_string	      ? "stp_hash_long(%s, k%u)"
			     : search == SEARCH_SHORT ? "stp_hash_word(%s, k%u_word)"
						      : "stp_hash_string(%s, k%u)",
			     hash, key_index);
	return textf(p, "stp_hash_finish(%s)", hash);
}

static const char *same_key(struct printer *p, const struct ir_global *global, const char *row,
			    uint32_t i, enum search search)
{
	if (!global->keys.items[i].is_string)
		return textf(p, "%s->k%u == k%u", row, i, i);
	if (search == SEARCH_SHORT)
		return textf(p, "stp_word_trimmed(stp_first_word(%s->k%u), k%u_ends) == k%u_word",
			     row, i, i, i);
	if (search == SEARCH_ALIGNED)
		return textf(p, "stp_same_words(%s->k%u, k%u)", row, i, i);
	return textf(p, "stp_string_equal(%s->k%u, k%u, STP_STRING)", row, i, i);
}

/* Where a string is dear to compare, the hash goes first. */
static const char *same_keys(struct printer *p, const struct ir_global *global, const char *row,
			     enum search search)
{
	text_list tests = { 0 };

	if (has_string_key(global) && search != SEARCH_SHORT)
		vec_push(p->arena, &tests, textf(p, "%s->head.hash == hash", row));
	for (uint32_t i = 0; i < global->keys.count; i++)
		vec_push(p->arena, &tests, same_key(p, global, row, i, search));
	return text_list_join(p->arena, &tests, " && ");
}

/* Leaves `row` at the keys' row, or NULL. */
static void emit_search(struct printer *p, const struct ir_global *global, const char *g,
			enum search search)
{
	bool is_split = global->sharing == SHARING_SPLIT;

	emit(p, "struct %s_row *row = (void *)%s(%s_shard(hash)%s, hash);", g,
	     is_split ? "stp_split_chain" : "*stp_bucket", g,
	     search != SEARCH_WHOLE && global->is_handed_over ? " + STP_LIVE" : "");
	emit(p, "while (row && !stp_likely(%s))", same_keys(p, global, "row", search));
	emit(p, "\trow = (void *)%s;", is_split ? "stp_split_next(&row->head)" : "row->head.chain");
}

/* A link is what points to the keys' row, or the end of their chain. */
static void emit_links(struct printer *p, const struct ir_global *global, const char *g,
		       const text_list *parameters, const char *keys)
{
	const char *row = textf(p, "((struct %s_row *)*link)", g);

	emit_open(p, "STP_LOCAL struct stp_row **%s_link(%s)", g, c_list(p, NULL, parameters));
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit(p, "struct stp_row **link = stp_bucket(%s_shard(hash), hash);", g);
	emit(p, "while (*link && !stp_likely(%s))", same_keys(p, global, row, SEARCH_WHOLE));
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

/* It finds no row for a string that is not aligned, and so leaves that to the slow way. */
static void emit_quick_search(struct printer *p, const struct ir_global *global, const char *g,
			      const char *keys)
{
	text_list ends = { 0 };

	vec_each(key, &global->keys) {
		const char *k = textf(p, "k%u", key_index);

		if (!key.is_string)
			continue;
		emit(p, "if (stp_unlikely(!stp_is_aligned(%s))) return STP_NULL;", k);
		emit(p, "u64 %s_ends = stp_word_ends(stp_first_word(%s));", k, k);
		emit(p, "u64 %s_word = stp_word_trimmed(stp_first_word(%s), %s_ends);", k, k, k);
		vec_push(p->arena, &ends, textf(p, "%s_ends", k));
	}
	if (ends.count) {
		emit_open(p, "if (stp_likely(%s))", text_list_join(p->arena, &ends, " && "));
		emit(p, "u32 hash = %s;", hash_of_keys(p, global, SEARCH_SHORT));
		emit_search(p, global, g, SEARCH_SHORT);
		emit(p, "return row;");
		emit_close(p, "");
	}
	emit(p, "u32 hash = %s_hash(%s);", g, keys);
	emit_search(p, global, g, SEARCH_ALIGNED);
	emit(p, "return row;");
}

/* The usual hit finds its CPU's share without a call.  All else is left to the slow way. */
static void emit_share(struct printer *p, const struct ir_global *global, const char *g,
		       const text_list *parameters, const char *keys)
{
	const char *head = c_list(p, "struct stp_context *c", parameters);

	emit_open(p, "STP_LOCAL void *%s_live(%s)", g, c_list(p, NULL, parameters));
	emit_quick_search(p, global, g, keys);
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

void print_lookups(struct printer *p, const struct ir_global *global)
{
	const char *g = global_name(p, global);
	text_list parameters = { 0 }, names = { 0 };

	for (uint32_t i = 0; i < global->keys.count; i++) {
		vec_push(p->arena, &parameters, textf(p, "%sk%u", c_key_type(global, i), i));
		vec_push(p->arena, &names, textf(p, "k%u", i));
	}
	const char *keys = c_list(p, NULL, &names);

	emit_open(p, "STP_INLINE u32 %s_hash(%s)", g, c_list(p, NULL, &parameters));
	emit(p, "return %s;", hash_of_keys(p, global, SEARCH_WHOLE));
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
