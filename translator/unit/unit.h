/* A translation unit: one script, with all that it takes from the tapsets. */
#ifndef UNIT_UNIT_H
#define UNIT_UNIT_H

#include "runtime/include/stp_limits.h"
#include "translator/syntax/syntax.h"
#include "translator/unit/settings.h"

enum storage {
	STORAGE_LOCAL,
	STORAGE_PARAMETER,
	STORAGE_SAVED, /* carried from a function's entry to its return */
	STORAGE_GLOBAL,
};

/* A type, and the place that settled it. */
struct typing {
	enum type type;
	struct span at;
	struct typing *same; /* during inference: another that must have this type */
	enum stp_origin origin;
	struct flow *flow; /* while origins are found */
};

struct variable {
	const char *name;
	enum storage storage;
	struct span span;
	struct typing value;
	uint32_t id;
	uint32_t reads, writes;
	struct global *global;		    /* for STORAGE_GLOBAL */
	const struct dbg_type *target_type; /* what it points to in the probed code, if known */
};

typedef VEC(struct variable *) variable_list;

struct scope {
	variable_list variables; /* parameters first */
	struct table names;
};

struct function {
	const struct function_decl *decl;
	struct stmt *body; /* a copy that passes may change; NULL if it is not script */
	struct scope scope;
	struct typing result;
	struct span script_place; /* the first place in the user's script that leads here */
	const struct dbg_type *target_type;
	bool bound, lowered, reached;
	bool may_pass;	/* to its next overload, by running `next` */
	bool consulted; /* for its types, though only dead code calls it */
	enum {
		PURITY_UNKNOWN,
		PURITY_PURE,
		PURITY_IMPURE
	} purity;
	uint32_t id;
	struct effects *effects;
	uint64_t large_frame; /* set by lowering: see large_frame_bytes() */
};

/* The functions of one name and number of parameters, in the order that a call tries them. */
struct overloads {
	VEC(struct function *) functions;
};

typedef VEC(struct site *) site_list;

/* The code that runs for a hit, with its aliases' prologues and epilogues, and where it runs. */
struct handler {
	const struct probe *probe;
	struct stmt *body;
	struct stmt *entry; /* sets the saved variables when the function is entered; or NULL */
	struct scope scope;
	site_list sites; /* all of one provider */
	const struct provider *provider;
	struct span script_place;
	bool unlimited; /* made by us, and not held to the statement budget */
	uint32_t id;
	struct effects *effects, *entry_effects;
};

typedef VEC(struct handler *) handler_list;

struct unit {
	struct arena *arena;
	struct diagnostics *diag;
	struct kernel *kernel;
	const struct settings *settings;
	struct stp_limits limits;
	struct syntax_env syntax;
	struct library *library;
	struct point_node *points; /* every pattern and alias, as a tree */
	struct dbg *debuginfo;	   /* see dbg_of() */

	VEC(struct script *) scripts; /* the user's, then the tapset files in use */
	VEC(struct handler *) handlers;
	VEC(struct function *) functions;
	VEC(struct global *) globals;
	bool has_embedded_c;
	bool has_marks;		/* some string is marked: see stp_marks.h */
	bool lacks_probed_code; /* an error came of what the kernel or a program does not have */
	uint32_t next_id;	/* of a variable */

	text_list parts;	/* of the runtime, beyond those of providers and functions */
	struct table files;	/* of user code: see user_file() */
	struct table followed;	/* the manifest's "path" entries */
	text_list counters;	/* the names that @perf() can read */
	struct table addresses; /* see unit_address() */
	struct buffer manifest; /* entries that passes add */

	struct ir_program *program; /* from pass 3 on */
};

/* Services to providers and passes. */

/* The index in the module's addresses[] that the loader fills with symbol + offset; see the
 * "address" entry in common/formats/manifest.h. */
uint32_t unit_address(struct unit *u, const char *object, const char *symbol, int64_t offset);

/* Has the module open the part stp_NAME_part of the runtime. */
void unit_use_part(struct unit *u, const char *name);

/* A call of an operation of the runtime.  The arguments end with NULL. */
struct expr *unit_call_runtime(struct unit *u, struct span span, enum runtime_row row, ...)
	__attribute__((sentinel));

/* A row's marks hold for every call.  This gives one call those that its maker knows to be closer,
 * and returns it. */
struct expr *unit_refine_call(struct unit *u, struct expr *call, unsigned gained, unsigned lost);

/* A string that the probed program chose, and so is traced text. */
struct expr *unit_traced_string(struct unit *u, struct span span, const char *text);

/* An expression that is an error if it turns out to be needed. */
struct expr *unit_invalid(struct unit *u, struct span span, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Has `value` worked out when the probed function is entered.  Returns what reads it back. */
struct expr *handler_save(struct unit *u, struct handler *h, struct expr *value);

/* The debug information of the kernel and of programs, opened on first use. */
struct dbg *dbg_of(struct unit *u);

/* The file whose text a span came from, or that used the macro it came from; or NULL. */
const struct source *span_home(struct span span);
bool span_is_users(struct span span);

/* Calls visit on the body of each handler, entry handler and function in use. */
struct routine {
	struct stmt *body; /* NULL for a function that is not script */
	struct scope *scope;
	struct function *function; /* one of these two is NULL */
	struct handler *handler;
};
void each_routine(struct unit *u, void (*visit)(struct unit *u, const struct routine *routine));

/* limits.c */
void limits_read(struct unit *u);
bool unit_defines(const struct unit *u, const char *name); /* given with -D */

#endif
