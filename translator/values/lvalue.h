/* Lvalues: the typed things that a chain such as $file->f_path->dentry passes through.  Private to
 * this folder. */
#ifndef VALUES_LVALUE_H
#define VALUES_LVALUE_H

#include "translator/debuginfo/variables.h"
#include "translator/values/values.h"

struct retyping {
	struct variable *variable;
	const struct dbg_type *before;
};

struct lowering {
	struct unit *u;
	struct arena *arena;
	struct handler *handler; /* one of these two is NULL */
	struct function *function;
	const struct site *site;     /* NULL in a function */
	const struct dbg_site *code; /* or NULL */
	bool at_entry;		     /* what is made now will run when the function is entered */
	bool probing;		     /* it will only be looked at, and must leave no trace */
	bool quiet;		     /* a load from a bad address gives 0 */
	bool in_group;	 /* of $$vars or its kin, which shows what it can and never fails */
	bool in_slice;	 /* while its elements are made into text */
	bool rehearsing; /* probing, but the types of variables do change */
	const struct expr *statement; /* the last that stood alone, so that its value is unused */
	unsigned temporaries;
	VEC(struct retyping) retypings;
};

enum lvalue_kind {
	LVALUE_INVALID,	 /* expr is the EXPR_INVALID */
	LVALUE_VALUE,	 /* expr is the value */
	LVALUE_MEMORY,	 /* at bit_offset from the address expr */
	LVALUE_VARIABLE, /* at bit_offset in the pieces of variable */
};

struct lvalue {
	enum lvalue_kind kind;
	const struct dbg_type *type; /* NULL if not known */
	const char *name;	     /* as the script spells it */
	struct span span;
	struct expr *expr;
	const struct dbg_variable *variable;
	int64_t bit_offset;
	uint32_t bit_size; /* of a bit field; else 0 */
	bool is_user, is_per_cpu;
	bool is_cast; /* straight from @cast, so it may also stand for its address */
};

/* lower.c */

/* Rewrites e in place.  Returns the type that its value points to, or NULL. */
const struct dbg_type *lower_expr(struct lowering *l, struct expr *e);
void lower_children(struct lowering *l, struct expr *e);

bool at_return(const struct lowering *l);
bool has_invalid(struct expr *e);

/* Whether the chain starts from a variable of a function that has returned. */
bool is_gone(struct lowering *l, const struct expr *e);

/* Reads, at a return, what `value` was at the entry. */
struct expr *save_at_entry(struct lowering *l, struct expr *value);

/* pointees.c */

/* What a variable or a function points to, once it has been given more than one type. */
extern const struct dbg_type mixed_type;

/* A value of no known type, such as 0, is taken to be of the other. */
const struct dbg_type *either_type(const struct dbg_type *a, const struct dbg_type *b);
struct variable *variable_in(const struct expr *e);
void retype(struct lowering *l, struct variable *v, const struct dbg_type *type);

/* After code that may not have run, a variable may also still have its earlier type. */
void join_types(struct lowering *l, uint32_t since);

/* machine.c: reads it, or sets it to `value` if that is not NULL.  The operands are lowered. */
struct expr *machine_access(struct lowering *l, struct expr *e, struct expr *value);

/* write.c: target = value, or with another `op` than OP_NONE, target op= value. */
struct expr *write_target(struct lowering *l, struct expr *target, enum op op, struct expr *value,
			  bool value_wanted);

/* build.c */

struct expr *build_binary(struct lowering *l, enum op op, struct expr *left, struct expr *right);
struct expr *build_with(struct lowering *l, struct expr *left, enum op op, int64_t right);
struct expr *build_choice(struct lowering *l, struct expr *condition, struct expr *then,
			  struct expr *otherwise);

/* `bits` bits of value, from bit `shift` up, extended to 64. */
struct expr *build_bits(struct lowering *l, struct expr *value, uint64_t shift, uint64_t bits,
			bool is_signed);
struct expr *build_load(struct lowering *l, struct expr *address, uint64_t size, bool is_signed,
			bool is_user);
struct expr *build_term(struct lowering *l, const struct dbg_term *term,
			const struct lvalue *owner);

/* The first name that the enum has for a value, or else the value in decimal. */
struct expr *build_enumerator_name(struct lowering *l, const struct dbg_type *type,
				   struct expr *value);

/* Makes *value safe to copy.  If that takes a temporary, returns its assignment, which
 * build_after() puts before the code that uses it; else NULL. */
struct expr *build_shared(struct lowering *l, struct expr **value);
struct expr *build_after(struct lowering *l, struct expr *assignment, struct expr *value,
			 enum type type);

/* entry_values.c: a register as it was when the function around the site was entered. */
struct expr *build_entry_value(struct lowering *l, int64_t slot, const struct lvalue *owner);

/* lvalue.c */

struct lvalue lvalue_invalid(struct lowering *l, struct span span, const char *format, ...)
	PRINTF_LIKE(3, 4);
struct lvalue lvalue_of_variable(const struct dbg_variable *variable, const char *name,
				 struct span span);
struct lvalue lvalue_at(struct expr *address, const struct dbg_type *type, const char *name,
			struct span span);

/* Each read needs its own copy of the address. */
struct lvalue lvalue_copy(struct lowering *l, struct lvalue lvalue);

/* What a pointer or a reference leads to. */
struct lvalue lvalue_behind(struct lowering *l, struct lvalue pointer);
struct lvalue lvalue_field(struct lvalue whole, const struct dbg_member *member);

/* A pointer and a number of elements.  The two share the expression of the whole. */
struct lvalue_span {
	struct lvalue start, count;
	bool is_text;
};

bool lvalue_as_span(struct lvalue whole, struct lvalue_span *out);
struct lvalue lvalue_member(struct lowering *l, struct lvalue whole, const char *name,
			    struct span span);
struct lvalue lvalue_element(struct lowering *l, struct lvalue whole, struct expr *index,
			     struct span span);

/* The error for an lvalue whose piece is DBG_PIECE_MISSING. */
struct lvalue lvalue_missing(struct lowering *l, const struct lvalue *lvalue, const char *why);

/* Turns a variable's part into LVALUE_MEMORY, if all of it is in memory. */
struct lvalue lvalue_settle(struct lowering *l, struct lvalue lvalue);
bool lvalue_is(const struct lvalue *lvalue, enum dbg_type_kind kind);
uint64_t lvalue_bits(const struct lvalue *lvalue);

/* access.c.  Each gives an EXPR_INVALID where it cannot. */

struct expr *lvalue_address(struct lowering *l, struct lvalue lvalue);
struct expr *lvalue_location(struct lowering *l, struct lvalue lvalue); /* on this CPU */
struct expr *lvalue_read(struct lowering *l, struct lvalue lvalue);
struct expr *lvalue_write(struct lowering *l, struct lvalue lvalue, struct expr *value);

/* What the value of the lvalue points to, or NULL. */
const struct dbg_type *lvalue_pointee(const struct lvalue *lvalue);

/* names.c */

/* The lvalue that an expression names.  Any other expression is lowered, and is a value. */
struct lvalue lvalue_of_expr(struct lowering *l, struct expr *e);
struct lvalue lvalue_of_context(struct lowering *l, const char *name, struct span span);

/* What the site's provider makes of a $variable, or NULL. */
struct expr *provided_variable(struct lowering *l, const char *name, struct span span);
struct expr *lower_enumerator(struct lowering *l, const char *name, const char *modules,
			      struct span span);
struct expr *lower_enumerator_name(struct lowering *l, struct expr *e); /* e is the @enumname() */

/* interfaces.c: NULL if it is no interface of Go's. */
struct expr *pretty_interface(struct lowering *l, struct lvalue whole);

/* pretty.c */

/* `depth` is 1 for a trailing `$`, 2 for `$$`, and for a group also 0 for neither. */
struct expr *pretty_lvalue(struct lowering *l, struct lvalue lvalue, int depth);

/* Whether it is "$parms", "$locals", "$vars" or "$return". */
bool is_group_name(const char *name);
struct expr *pretty_group(struct lowering *l, const char *name, int depth, struct span span);

#endif
