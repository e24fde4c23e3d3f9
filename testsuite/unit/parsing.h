/* What the parser's unit tests and fuzz targets share: a place to parse, and tree equality. */
#ifndef TESTSUITE_PARSING_H
#define TESTSUITE_PARSING_H

#include "translator/syntax/syntax.h"

#include <stdlib.h>

struct parsing {
	struct arena arena;
	struct diagnostics diag;
	struct kernel kernel;
	struct syntax_env env;
	bool used[3];
	char *messages;
	size_t messages_length;
};

/* In guru mode, for a made-up kernel, with three arguments. */
static inline void parsing_open(struct parsing *t)
{
	struct arena *arena = &t->arena;

	*t = (struct parsing){
		.diag = { .arena = arena },
		.kernel = { .arena = arena, .release = "6.1.20-7-amd64", .config_read = true },
		.env = { .arena = arena,
			 .diag = &t->diag,
			 .kernel = &t->kernel,
			 .compatible = "5.6",
			 .guru = true,
			 .argument_used = t->used },
	};
	t->diag.stream = open_memstream(&t->messages, &t->messages_length);
	table_put(arena, &t->kernel.config, "CONFIG_SMP", "y");
	table_put(arena, &t->kernel.config, "CONFIG_HZ", "250");
	vec_push(arena, &t->env.arguments, "1+2");
	vec_push(arena, &t->env.arguments, "begin");
	vec_push(arena, &t->env.arguments, "say \"hi\\");
}

static inline void parsing_close(struct parsing *t)
{
	fclose(t->diag.stream);
	free(t->messages);
	arena_free(&t->arena);
}

static inline struct script *parsing_parse(struct parsing *t, const void *bytes, size_t length,
					   enum source_origin origin)
{
	struct script *script =
		syntax_parse(&t->env, syntax_source(&t->env, "t", bytes, length, origin));

	fflush(t->diag.stream);
	return script;
}

#define SAME_LISTS(a, b, same_item)                                                                \
	({                                                                                         \
		bool same_ = (a).count == (b).count;                                               \
		for (uint32_t i_ = 0; same_ && i_ < (a).count; i_++)                               \
			same_ = same_item((a).items[i_], (b).items[i_]);                           \
		same_;                                                                             \
	})

static inline bool same_print(const struct print *a, const struct print *b)
{
	return a->to_string == b->to_string && a->newline == b->newline &&
	       same_text(a->format, b->format) && same_text(a->delimiter, b->delimiter);
}

static inline bool same_expr(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && a->op == b->op && a->extractor == b->extractor &&
	       a->type == b->type && a->number == b->number && same_text(a->text, b->text) &&
	       (a->kind == EXPR_PRINT ? same_print(a->print, b->print)
				      : same_text(a->module, b->module)) &&
	       SAME_LISTS(a->kids, b->kids, same_expr);
}

static inline bool same_loop(const struct foreach *a, const struct foreach *b)
{
	return a->key_count == b->key_count && a->slice_count == b->slice_count &&
	       a->has_value == b->has_value && a->has_limit == b->has_limit &&
	       a->order == b->order && a->sort_key == b->sort_key &&
	       a->sort_extractor == b->sort_extractor;
}

static inline bool same_stmt(const struct stmt *a, const struct stmt *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && (!a->loop || same_loop(a->loop, b->loop)) &&
	       SAME_LISTS(a->exprs, b->exprs, same_expr) && SAME_LISTS(a->body, b->body, same_stmt);
}

static inline bool same_component(struct component a, struct component b)
{
	return same_text(a.name, b.name) && same_expr(a.argument, b.argument);
}

static inline bool same_point(const struct probe_point *a, const struct probe_point *b)
{
	return a->optional == b->optional && a->sufficient == b->sufficient &&
	       same_expr(a->condition, b->condition) &&
	       SAME_LISTS(a->components, b->components, same_component);
}

static inline bool same_probe(const struct probe *a, const struct probe *b)
{
	return SAME_LISTS(a->names, b->names, same_point) &&
	       SAME_LISTS(a->points, b->points, same_point) && same_stmt(a->body, b->body) &&
	       same_stmt(a->epilogue, b->epilogue);
}

static inline bool same_parameter(struct parameter a, struct parameter b)
{
	return same_text(a.name, b.name) && a.type == b.type;
}

static inline bool same_function(const struct function_decl *a, const struct function_decl *b)
{
	return same_text(a->name, b->name) && a->type == b->type &&
	       a->is_private == b->is_private && a->has_priority == b->has_priority &&
	       a->priority == b->priority &&
	       SAME_LISTS(a->parameters, b->parameters, same_parameter) &&
	       same_stmt(a->body, b->body) && same_expr(a->embedded, b->embedded) &&
	       a->runtime == b->runtime;
}

static inline bool same_global(const struct global_decl *a, const struct global_decl *b)
{
	return same_text(a->name, b->name) && a->is_private == b->is_private &&
	       a->is_relaxed == b->is_relaxed && a->wraps == b->wraps && a->size == b->size &&
	       same_expr(a->initial, b->initial);
}

static inline bool same_script(const struct script *a, const struct script *b)
{
	return SAME_LISTS(a->probes, b->probes, same_probe) &&
	       SAME_LISTS(a->aliases, b->aliases, same_probe) &&
	       SAME_LISTS(a->functions, b->functions, same_function) &&
	       SAME_LISTS(a->globals, b->globals, same_global) &&
	       SAME_LISTS(a->embedded, b->embedded, same_expr);
}

/* Whether printing the script and parsing that gives the same tree. */
static inline bool survives_printing(struct parsing *t, const struct script *script)
{
	AUTO_BUFFER struct buffer text = { 0 };

	unparse_script(&text, script);
	struct script *again =
		parsing_parse(t, buffer_text(&text), text.length, script->source->origin);

	return again && same_script(script, again);
}

#endif
