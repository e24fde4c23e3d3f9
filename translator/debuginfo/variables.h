/* Variables of the probed code, and where their values are when a site is hit. */
#ifndef DEBUGINFO_VARIABLES_H
#define DEBUGINFO_VARIABLES_H

#include "translator/debuginfo/debuginfo.h"
#include "translator/syntax/tree.h"

/* A 64-bit number that is worked out at the site. */
enum dbg_term_kind {
	DBG_TERM_NUMBER,       /* number */
	DBG_TERM_REGISTER,     /* number is a slot of struct pt_regs */
	DBG_TERM_VECTOR,       /* the low word of that vector register */
	DBG_TERM_ARGUMENT,     /* number indexes a tracepoint's arguments */
	DBG_TERM_ADDRESS,      /* number is a link-time address in the variable's object */
	DBG_TERM_THREAD_LOCAL, /* the thread pointer */
	DBG_TERM_LOAD,	       /* number bytes, unsigned, at operand 0 */
	DBG_TERM_AT_ENTRY,     /* number is a slot, as it was when the function was entered */
	DBG_TERM_UNARY,	       /* op */
	DBG_TERM_BINARY,       /* op */
	DBG_TERM_CHOICE,       /* operand 1 if operand 0 is not zero, else operand 2 */
};

#define ONLY_IN_MODULES                                                                            \
	"is in a vector register, which BPF cannot read; run it with --runtime=kernel"

struct dbg_term {
	enum dbg_term_kind kind;
	enum op op;
	int64_t number;
	const struct dbg_term *operands[3];
};

enum dbg_piece_kind {
	DBG_PIECE_MISSING, /* why */
	DBG_PIECE_MEMORY,  /* term is the address */
	DBG_PIECE_VALUE,   /* term is the value, of up to 64 bits */
	DBG_PIECE_POINTER, /* a pointer that exists only in the source: to pointee, plus offset */
};

struct dbg_piece {
	enum dbg_piece_kind kind;
	uint64_t bits; /* 0 for all that remain */
	const struct dbg_term *term;
	bool is_copy;	 /* writing to it would not change the variable */
	const char *why; /* follows the variable's name: "is optimised out here" */
	const struct dbg_variable *pointee;
	int64_t offset;
};

struct dbg_variable {
	const char *name;
	struct dbg_object *object;
	const struct dbg_type *type; /* NULL if only its address is known */
	bool is_parameter;
	bool is_per_cpu;	      /* its address lacks the CPU's offset */
	VEC(struct dbg_piece) pieces; /* at least one, lowest bits first */
};

typedef VEC(const struct dbg_variable *) dbg_variable_list;

/* The parameters in order, then any locals, innermost first.  Without `locals`, BTF answers where
 * it can.  *why is set if nothing describes the site. */
dbg_variable_list dbg_site_variables(const struct dbg_site *site, bool locals, const char **why);

/* A variable of the site's source file that is outside any function, or NULL. */
const struct dbg_variable *dbg_file_variable(const struct dbg_site *site, const char *name);

/* `spec` is NAME or NAME@FILE. */
const struct dbg_variable *dbg_find_global(struct dbg_object *object, const char *spec,
					   const char **why);

/* The same with no DWARF: only a per-CPU variable has a type. */
const struct dbg_variable *dbg_symbol_variable(struct dbg_object *object, const char *spec,
					       const char **why);

/* What the function of an entry site returns, as it is at the return.  Its type may be void. */
const struct dbg_variable *dbg_return_value(const struct dbg_site *site, const char **why);

/* A type as the site's own source file defines it, or else as dbg_find_type() has it. */
const struct dbg_type *dbg_site_type(const struct dbg_site *site, const char *name,
				     const char **why);

/* What tells one call of the site's function from another: the stack pointer of its caller. */
const struct dbg_term *dbg_frame_address(const struct dbg_site *site);

/* The entry of the out-of-line function that holds the site, or NULL. */
struct dbg_site *dbg_site_entry(const struct dbg_site *site);

/* Where a link-time address is, for the loader.  A kernel or module address that no symbol can
 * anchor gives false; one that never moves has no anchor. */
bool dbg_anchor_address(struct dbg_object *object, uint64_t address, const char **anchor,
			int64_t *offset);

struct dbg_mapping {
	bool is_fixed;		/* a user object that is always loaded where it was linked */
	uint64_t first_address; /* where the start of its file is, at link time */
	uint64_t last_segment;	/* likewise */
	uint64_t file_size;
};

struct dbg_mapping dbg_user_mapping(struct dbg_object *object);

#endif
