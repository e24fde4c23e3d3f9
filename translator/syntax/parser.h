/* What the grammar's actions call, and the state of one parse. */
#ifndef SYNTAX_PARSER_H
#define SYNTAX_PARSER_H

#include "translator/syntax/token.h"

struct parser {
	struct syntax_env *env;
	struct arena *arena;
	struct script *script;
	struct preprocessor *pp;
	unsigned errors;
	size_t group_parts;
	uint32_t tables; /* that are yet to be expanded */

	struct token previous, current; /* the last two that the grammar was given */
	struct token ahead;
	bool has_ahead;
	bool repeat;	   /* give `current` again */
	int opening;	   /* a token to give before any other, or 0 */
	bool salvaging;	   /* reading the rest of a body that had an error */
	bool in_points;	   /* between `probe` and the body */
	bool in_condition; /* of a probe point */
	bool wants_part;   /* a component or a group of a probe point comes next */
	uint32_t parentheses;
	VEC(struct span) braces; /* each `{` of a block that is still open */
};

/* A foreach, as it is gathered. */
struct loop_head {
	struct foreach loop;
	expr_list keys;
	struct expr *value;
};

struct loop_variable {
	struct expr *variable;
	enum sort_order order;
};

/* feed.c */
void parser_error(struct parser *p, struct span span, const char *format, ...) PRINTF_LIKE(3, 4);

/* mistakes.c.  `expected` lists the kinds of token that could have stood for the current one. */
void report_unexpected(struct parser *p, const int *expected, size_t count);
void report_too_deep(struct parser *p, struct span span);

/* nodes.c.  After an error, each gives a node that is safe to build on. */
enum operator_kind {
	OPERATOR_UNKNOWN,
	OPERATOR_VALUE,
	OPERATOR_HISTOGRAM,
	OPERATOR_RUNTIME,
	OPERATOR_RELAXED,
};

/* What stands before a list of globals. */
enum global_mark {
	GLOBAL_PRIVATE = 1 << 0,
	GLOBAL_RELAXED = 1 << 1,
};

enum operator_kind operator_kind(const char *name); /* with its `@` */
void list_operators(struct arena *arena, text_list *names);

struct expr *node_named(struct parser *p, enum expr_kind kind, struct span span, const char *text);
struct expr *node_with_op(struct parser *p, enum expr_kind kind, enum op op, struct span span,
			  struct expr *first, struct expr *second);
struct expr *node_negate(struct parser *p, struct span span, struct expr *operand);
struct expr *node_compare(struct parser *p, enum op op, struct expr *left, struct expr *right);
struct expr *node_keyed(struct parser *p, enum expr_kind kind, struct span span, struct expr *array,
			expr_list keys);
struct expr *node_lone_key(struct parser *p, struct span span, expr_list keys);
struct expr *node_call(struct parser *p, struct span span, const char *name, expr_list arguments);
struct expr *node_operator(struct parser *p, struct span span, const char *name,
			   expr_list arguments);
struct expr *node_event(struct parser *p, struct span span, expr_list arguments);
struct expr *node_row(struct parser *p, struct span span, expr_list arguments);
struct expr *node_context(struct parser *p, struct span span, const char *name);
struct expr *node_member(struct parser *p, struct span span, struct expr *operand,
			 const char *name);
struct expr *node_pretty(struct parser *p, struct span span, struct expr *operand, int64_t depth);
const struct runtime_operation *node_runtime(struct parser *p, struct span span,
					     const struct function_decl *f, expr_list arguments);
expr_list list_with(struct parser *p, expr_list list, struct expr *e);

/* Any of the three parts may be NULL. */
struct stmt *node_stmt(struct parser *p, enum stmt_kind kind, struct span span, struct expr *e,
		       struct stmt *first, struct stmt *second);
struct stmt *node_loop(struct parser *p, struct span span, struct expr *start,
		       struct expr *condition, struct expr *step, struct stmt *each);
struct stmt *node_delete(struct parser *p, struct span span, struct expr *place);
struct loop_head *loop_add_key(struct parser *p, struct loop_head *head, struct loop_variable key);
void loop_sort(struct parser *p, struct loop_head *head, struct span span, enum sort_order order,
	       uint32_t key, const char *extractor);
struct stmt *node_foreach(struct parser *p, struct span span, const struct loop_head *head,
			  struct expr *array, expr_list slice, struct expr *limit,
			  struct stmt *each);

/* options.c: makes the token a literal or a global, if it names an option. */
void option_use(struct parser *p, struct token *token);

/* tables.c: once the script is whole, each @table becomes a loop. */
struct expr *node_table(struct parser *p, struct span span, expr_list arguments);
void expand_tables(struct parser *p);

/* items.c */
point_list points_of(struct parser *p, struct span span, const char *name,
		     const struct expr *argument);
point_list points_join(struct parser *p, struct span span, point_list left, point_list right);
point_list points_append(struct parser *p, struct span span, point_list left, point_list right);
point_list points_finish(struct parser *p, struct span span, point_list points, int mark,
			 struct expr *condition);
void add_probe(struct parser *p, struct probe probe);
void add_function(struct parser *p, struct function_decl *function);
struct global_decl global_of(int marks, const char *name, bool wraps, struct expr *initial,
			     struct span span);
void add_global(struct parser *p, struct global_decl global, const struct expr *size);

#endif
