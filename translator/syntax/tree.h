/* The syntax tree.  The parser fills the fields above each "Set by later passes"; an arena owns
 * every node.  Children sit in lists, so that a walk needs no case for each kind. */
#ifndef SYNTAX_TREE_H
#define SYNTAX_TREE_H

#include "runtime/include/stp_marks.h"
#include "translator/support/source.h"
#include "translator/syntax/runtime_operations.h"
#include "translator/syntax/type.h"

enum op {
	OP_NONE, /* plain assignment */

	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_SHIFT_RIGHT_UNSIGNED,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_CONCAT,
	OP_SAMPLE, /* <<< */

	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_MATCH,
	OP_NOT_MATCH,
	OP_AND,
	OP_OR,

	OP_NEGATE,
	OP_PLUS,
	OP_NOT,
	OP_COMPLEMENT,
};

enum extractor {
	EXTRACT_NONE,
	EXTRACT_COUNT,
	EXTRACT_SUM,
	EXTRACT_MIN,
	EXTRACT_MAX,
	EXTRACT_AVG,
	EXTRACT_VARIANCE, /* an optional shift */
	EXTRACT_QUANTILE, /* a numerator, and an optional denominator */
};

struct print {
	bool to_string;	       /* sprint...() */
	bool newline;	       /* ...ln() */
	const char *format;    /* printf() and sprintf() */
	const char *delimiter; /* printd() and its kin */
	const char *event;     /* @event: see event.h */
	const char *columns;   /* of a @row, once it has a format: as in the manifest */
	uint32_t displays;     /* the export_number of the unread global that it shows, or 0 */
};

/* The children of each kind are listed in order.  Parameters that must be literals, such as a
 * histogram's bounds, are EXPR_NUMBER children with any minus sign folded in. */
enum expr_kind {
	EXPR_NUMBER,	  /* number */
	EXPR_STRING,	  /* text, with escapes decoded */
	EXPR_VARIABLE,	  /* text */
	EXPR_INDEX,	  /* an EXPR_VARIABLE or a histogram, keys... */
	EXPR_IN,	  /* an EXPR_VARIABLE or a histogram, keys... */
	EXPR_WILDCARD,	  /* `*` as a key */
	EXPR_UNARY,	  /* op: operand */
	EXPR_BINARY,	  /* op: left, right; an EXPR_STRING on the right of a match */
	EXPR_TERNARY,	  /* condition, then, else */
	EXPR_ASSIGN,	  /* op: place, value */
	EXPR_PREFIX,	  /* op is OP_ADD for ++ and OP_SUBTRACT for --: place */
	EXPR_POSTFIX,	  /* likewise */
	EXPR_CALL,	  /* text: arguments... */
	EXPR_PRINT,	  /* print: arguments..., without the format or delimiter */
	EXPR_EXTRACT,	  /* extractor: statistic, parameters... */
	EXPR_HIST_LOG,	  /* statistic */
	EXPR_HIST_LINEAR, /* statistic, low, high, step */
	EXPR_EMBEDDED,	  /* text: C between %{ and %}; @const("X") is " X " marked pure */
	EXPR_PROBEWRITE,  /* text: the variable that @probewrite() asks about */

	/* Values of the probed code.  Pass 2 turns them into the other kinds. */
	EXPR_CONTEXT, /* text, without its first `$`: "count" for $count, "$parms" for $$parms */
	EXPR_AT_VAR,  /* text, and module or NULL */
	EXPR_CAST,    /* text is the type, and module or NULL: pointer */
	EXPR_MEMBER,  /* text: operand */
	EXPR_ELEMENT, /* operand, which is one of these kinds; index */
	EXPR_ADDRESS, /* operand */
	EXPR_PRETTY,  /* number is 1 for a trailing `$` and 2 for `$$`: operand */
	EXPR_DEFINED, /* operand */
	EXPR_ENTRY,   /* operand */
	EXPR_MACHINE, /* text is "kderef", "uderef", "kregister", "uregister" or "perf": arguments
		       */

	/* Made by pass 2. */
	EXPR_RUNTIME,  /* runtime, with type set: arguments, with theirs */
	EXPR_INVALID,  /* text says what is wrong: an error, unless it proves to be dead code */
	EXPR_CONSTANT, /* number indexes the constants of the site; type is set */
};

typedef VEC(struct expr *) expr_list;
typedef VEC(struct stmt *) stmt_list;

struct expr {
	enum expr_kind kind;
	enum op op;
	enum extractor extractor;
	enum type type; /* set by later passes, as are the next two */
	enum stp_origin origin;
	bool gains_marks; /* it has none, and goes to a place that has */
	struct span span;
	expr_list kids;
	int64_t number;
	const char *text;
	const struct field_type *native; /* of a value of the probed code, once it is lowered */
	union {
		const char *module;
		const struct print *print;
		const struct runtime_operation *runtime;
		/* Set by later passes */
		struct variable *variable;
		struct overloads *callees;
	};
};

enum sort_order {
	SORT_NONE,
	SORT_ASCENDING,
	SORT_DESCENDING
};

/* foreach (value = [keys] in array[slice] @sum- limit n).  A STMT_FOREACH lists its expressions
 * as: the array or histogram, the keys, then those of slice, value and limit that it has. */
struct foreach {
	uint32_t key_count;
	uint32_t slice_count; /* as written; 0 for no slice */
	bool has_value, has_limit;
	enum sort_order order;
	uint32_t sort_key; /* from 1; 0 sorts by value */
	enum extractor sort_extractor;
};

enum stmt_kind {
	STMT_BLOCK,   /* body: statements; a lone `;` is an empty block */
	STMT_EXPR,    /* exprs: one */
	STMT_IF,      /* exprs: condition; body: then, and else if there is one */
	STMT_LOOP,    /* exprs: condition; body: start, step, each.  `while` has empty blocks for
			 start and step, and a missing condition is the number 1 */
	STMT_FOREACH, /* loop; exprs: see struct foreach; body: each */
	STMT_TRY,     /* exprs: the EXPR_VARIABLE for the message, or none; body: try, catch */
	STMT_DELETE,  /* exprs: an EXPR_VARIABLE or EXPR_INDEX */
	STMT_RETURN,  /* exprs: one or none */
	STMT_NEXT,
	STMT_BREAK,
	STMT_CONTINUE,
};

struct stmt {
	enum stmt_kind kind;
	struct span span;
	expr_list exprs;
	stmt_list body;
	const struct foreach *loop;
};

struct component {
	const char *name;	     /* may hold `*` and `**` */
	const struct expr *argument; /* an EXPR_NUMBER, an EXPR_STRING or NULL */
	struct span span;
};

/* Brace groups are multiplied out by the parser. */
struct probe_point {
	VEC(struct component) components;
	bool optional;		/* `?` or `!` */
	bool sufficient;	/* `!` */
	struct expr *condition; /* `if (...)`, or NULL */
	struct span span;
};

typedef VEC(struct probe_point *) point_list;

/* A probe, or an alias if it has names. */
struct probe {
	point_list names;
	point_list points;
	struct stmt *body;     /* an alias's prologue; NULL for `+=` */
	struct stmt *epilogue; /* `+=`, or the second block of `= ... {}, {}`; else NULL */
	struct span span;
};

struct parameter {
	const char *name;
	enum type type; /* as declared */
	struct span span;
};

/* Exactly one of body, embedded and runtime is set. */
struct function_decl {
	const char *name;
	enum type type; /* as declared */
	VEC(struct parameter) parameters;
	bool is_private, has_priority;
	int64_t priority;
	struct stmt *body;
	struct expr *embedded;
	const struct runtime_operation *runtime;
	struct span span; /* of the name */
};

struct global_decl {
	const char *name;
	bool is_private;
	bool wraps;	      /* `%` */
	int64_t size;	      /* rows, or 0 if none is given */
	struct expr *initial; /* an EXPR_NUMBER, an EXPR_STRING or NULL */
	struct span span;
	bool is_relaxed;
};

struct script {
	const struct source *source;
	VEC(struct probe *) probes;
	VEC(struct probe *) aliases;
	VEC(struct function_decl *) functions;
	VEC(struct global_decl *) globals;
	expr_list embedded; /* top-level %{ %}; the span of any EXPR_EMBEDDED starts at its `%{` */
};

/* Constructors.  The children of expr_new() end with NULL. */
struct expr *expr_new(struct arena *arena, enum expr_kind kind, struct span span, ...)
	__attribute__((sentinel));
struct expr *expr_number(struct arena *arena, struct span span, int64_t number);
struct expr *expr_string(struct arena *arena, struct span span, const char *text);
struct expr *expr_binary(struct arena *arena, enum op op, struct expr *left, struct expr *right);
struct expr *expr_assign(struct arena *arena, struct expr *place, struct expr *value);
struct stmt *stmt_new(struct arena *arena, enum stmt_kind kind, struct span span);
struct stmt *stmt_of_expr(struct arena *arena, struct expr *e);

/* Deep copies, which share only what is constant. */
struct expr *expr_clone(struct arena *arena, const struct expr *e);
struct stmt *stmt_clone(struct arena *arena, const struct stmt *s);

/* Calls visit on every expression, parents first; its children are skipped if it returns false. */
typedef bool expr_visitor(struct expr *e, void *data);
void expr_walk(struct expr *e, expr_visitor *visit, void *data);
void stmt_walk(struct stmt *s, expr_visitor *visit, void *data);

static inline struct expr *kid(const struct expr *e, uint32_t index)
{
	return e->kids.items[index];
}

bool expr_is_histogram(const struct expr *e);

/* The parts of a STMT_FOREACH.  Value and limit are NULL where it has none. */
struct expr *foreach_key(const struct stmt *s, uint32_t index);
struct expr *foreach_slice(const struct stmt *s, uint32_t index);
struct expr *foreach_value(const struct stmt *s);
struct expr *foreach_limit(const struct stmt *s);

/* Spellings, as in a script. */
const char *type_name(enum type type);
const char *op_name(enum op op);
const char *extractor_name(enum extractor extractor);

#endif
