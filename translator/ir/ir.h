/* The intermediate form: what a script means, with nothing left for a back end to decide.
 *
 * A routine is a list of steps over typed registers, in the order that they run.  Locks, the budget
 * and the way out after each error are steps like any other.  Jumps go forwards, within a block or
 * out of it, and only a loop goes back.  A string is a pointer: to a literal, to where a value is
 * stored, or to room in the frame, which is the handler's scratch memory on this CPU. */
#ifndef IR_IR_H
#define IR_IR_H

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "runtime/include/stp_at.h"
#include "runtime/include/stp_limits.h"
#include "runtime/include/stp_stat.h"
#include "translator/ir/sharing.h"

enum ir_type {
	IR_VOID = 'v',
	IR_LONG = 'l',
	IR_STRING = 's',
	IR_ROOM = 'r',	/* for a string to be written in; it can be read as a string too */
	IR_WORDS = 'w', /* where a long or a statistic is stored */
	IR_ROW = 'R',
	IR_WALK = 'W',
	IR_LOCK = 'L',
	IR_GLOBAL = 'g',
	IR_DATA = 'd', /* a format, a name or a compiled pattern */
};

enum ir_effect {
	IR_PURE = 1 << 0,   /* it changes nothing, so it can go if its result is not used */
	IR_RAISES = 1 << 1, /* it may raise an error, so a check follows it */
	IR_TELLS = 1 << 2,  /* it gives 0, or none, if it raised an error or skipped the hit */
};

enum ir_operation {
#define OPERATION(name, result, operands, effects) IR_##name,
#include "translator/ir/operations.def"
#undef OPERATION
	IR_OPERATION_COUNT
};

struct ir_signature {
	const char *name;
	enum ir_type result;
	const char *operands;
	unsigned effects;
};

extern const struct ir_signature ir_signatures[IR_OPERATION_COUNT];

/* How many operands come before any keys or values. */
uint32_t ir_fixed_count(enum ir_operation operation);

/* The fields of a record.  A digit is a number of that many bytes. */
enum ir_field {
	IR_FIELD_LONG = '8',
	IR_FIELD_STRING = 's',
	IR_FIELD_MARKED = 'm',
	IR_FIELD_BYTES = 'b', /* two operands: the bytes, and how many */
};

struct ir_register {
	uint32_t number;
	enum ir_type type;
	const char *name;    /* of the script's variable that it is, or NULL */
	uint32_t slice_keys; /* the most that a walk in it has */
	uint32_t uses;	     /* set by ir_simplify() */
};

struct ir_label {
	uint32_t number;
	const char *purpose;
	uint32_t uses; /* set by ir_simplify() */
};

typedef VEC(uint32_t) ir_pattern; /* see stp_regex.h */

enum ir_operand_kind {
	IR_NOTHING,  /* a wildcard, or no result */
	IR_NUMBER,   /* number */
	IR_TEXT,     /* text: a string that fits MAXSTRINGLEN, or data of any length */
	IR_REGISTER, /* reg */
	IR_FRAME,    /* room at the offset `number` in this routine's part of the frame */
	IR_CONSTANT, /* number indexes the constants of the site */
	IR_NAMED,    /* global */
	IR_PATTERN,  /* number indexes the program's patterns */
};

struct ir_operand {
	enum ir_operand_kind kind;
	enum ir_type type;
	union {
		int64_t number;
		const char *text;
		struct ir_register *reg;
		const struct ir_global *global;
	};
};

typedef VEC(struct ir_operand) ir_operand_list;

/* What a variable, or one key of an array, holds. */
struct ir_holding {
	bool is_string, is_marked;
};

struct ir_global {
	uint32_t number;
	const char *name;
	enum sharing sharing;
	struct ir_holding value;
	const struct stp_stat_layout *layout; /* NULL unless it holds statistics */
	bool is_parameter;		      /* -G can set it */
	bool is_exported;		      /* the loader can read it */

	/* Of a scalar */
	struct ir_operand initial;
	uint64_t own_offset; /* if it is split: where its share is, among each CPU's */

	/* Of an array: see struct stp_map */
	VEC(struct ir_holding) keys;
	int64_t capacity;
	enum stp_sizing sizing;
	bool wraps, is_ordered, fills_in_report, lends_rows, is_handed_over;
	bool is_walked; /* something goes through its rows, or drops the oldest */
};

/* A function of the runtime's, as a tapset or a pass names it.  One that gives a string takes room
 * for it first. */
struct ir_native {
	const char *symbol;
	enum ir_type result;
	const char *operands;
	unsigned effects;
	bool is_steady;	      /* the same operands give the same result throughout a hit */
	bool is_inline;	      /* the runtime's headers define it */
	bool reads_arguments; /* of the hit, or asks what registers it has */
};

/* C from the script, which only the C back end can run. */
struct ir_embedded {
	const char *text, *file;
	uint32_t line, column;
	bool names_members; /* it uses the parameters' own names, after THIS-> */
	VEC(struct ir_access {
		const struct ir_global *global;
		const char *name;
		bool is_read;
	}) accesses;
};

enum ir_step_kind {
	IR_SET,	      /* result = the operand */
	IR_OPERATION, /* result = operation(operands) */
	IR_NATIVE,    /* result = native(operands) */
	IR_CALL,      /* result = callee(its part of the frame, operands) */
	IR_C_VALUE,   /* result = embedded(room for a string, if it gives one) */
	IR_C_BODY,    /* result = embedded(room for its parameters), as a whole function */
	IR_IF,	      /* runs `body` if the operand is not 0 or none, and else `otherwise` */
	IR_LOOP,      /* runs `body` until a jump leaves it */
	IR_LABEL,
	IR_GOTO,
	IR_CHECK, /* if an error has been raised, as IR_FAIL */
	IR_FAIL,  /* notes the places of the error, unless deeper ones are known, and jumps */
};

enum ir_odds {
	IR_EVEN,
	IR_LIKELY,
	IR_UNLIKELY,
};

typedef VEC(struct ir_step *) ir_block;

struct ir_step {
	enum ir_step_kind kind;
	struct ir_register *result; /* or NULL */
	ir_operand_list operands;
	union {
		struct {
			enum ir_operation operation;
			uint32_t memo; /* from 1, if its keys are the same at each hit of a site */
		};
		const struct ir_native *native;
		const struct ir_embedded *embedded;
		struct {
			const struct ir_routine *callee;
			struct ir_register *passed; /* becomes 1 if the callee passes; or NULL */
		};
		struct {
			ir_block body, otherwise;
			enum ir_odds odds;
		};
		struct {
			struct ir_label *label;
			uint32_t place, script_place; /* "place" entries of the manifest, or 0 */
		};
	};
};

enum ir_routine_kind {
	IR_FUNCTION,
	IR_HANDLER,
	IR_ENTRY_HANDLER, /* of a return probe: it saves values for the handler */
};

struct ir_routine {
	enum ir_routine_kind kind;
	uint32_t number;
	const char *title;
	VEC(struct ir_register *) registers; /* the parameters first */
	uint32_t parameter_count;	     /* room for a string result is the first */
	struct ir_register *result;	     /* or NULL */
	uint32_t label_count;
	uint32_t memo_count; /* each of its sites keeps so many rows, before its constants */
	ir_block body;
	uint64_t frame_size; /* without that of its calls */
	bool may_pass;
	bool stands_apart; /* its callers check the stack for it, so it must not be inlined */
};

/* See struct stp_site. */
struct ir_site {
	const struct ir_routine *handler, *entry;
	uint32_t flags, saved_size;
	ir_operand_list constants;
	struct stp_at at;
	const char *point, *name, *function;

	/* Of a site in code: the symbol that it is in, if no other has that name. */
	const char *symbol;
	uint64_t symbol_offset;
};

/* A field of a struct stp_at, named as C would name it: "timer.period". */
struct ir_at_field {
	const char *name;
	const char *text; /* NULL for a number */
	int64_t number;
};

typedef VEC(struct ir_at_field) ir_at_field_list;

/* Those of its kind that are not zero, but for the steps of a uprobe. */
ir_at_field_list ir_at_fields(struct arena *arena, const struct stp_at *at);

/* A part of the runtime that the program opens, with the sites that it arms. */
struct ir_part {
	const char *name;
	VEC(struct ir_site) sites;
};

/* What starts every event: a number of `size` bytes, or if that is 0 the thread's name. */
struct ir_context_field {
	const char *symbol;
	uint32_t size;
};

struct ir_program {
	struct stp_limits limits;
	uint32_t flags; /* enum stp_module_flag */
	VEC(struct ir_global *) globals;
	VEC(struct ir_routine *) routines;
	VEC(struct ir_part *) parts; /* in the order that they open */
	VEC(const struct ir_native *) natives;
	VEC(ir_pattern) patterns;
	VEC(struct ir_context_field) context;
	unsigned context_stacks; /* enum stp_stack_half */
	bool has_embedded_c;
	VEC(const struct ir_embedded *) prelude; /* C that stands outside any function */
	uint32_t address_count;
	uint64_t own_size, frame_size; /* for each CPU */
	const char *manifest;
};

static inline struct ir_operand ir_number(int64_t number)
{
	return (struct ir_operand){ IR_NUMBER, IR_LONG, .number = number };
}

static inline struct ir_operand ir_text(const char *text)
{
	return (struct ir_operand){ IR_TEXT, IR_STRING, .text = text };
}

static inline struct ir_operand ir_data(const char *text)
{
	return (struct ir_operand){ IR_TEXT, IR_DATA, .text = text };
}

static inline struct ir_operand ir_read(struct ir_register *reg)
{
	return (struct ir_operand){ IR_REGISTER, reg->type, .reg = reg };
}

static inline struct ir_operand ir_named(const struct ir_global *global)
{
	return (struct ir_operand){ IR_NAMED, IR_GLOBAL, .global = global };
}

/* The effects of any step that is no jump or block: see enum ir_effect. */
unsigned ir_effects(const struct ir_step *step);

/* Calls visit on each step, and then on those inside it. */
void ir_walk(const ir_block *block, void (*visit)(struct ir_step *step, void *data), void *data);

/* propagate.c: puts what is fixed in place of the registers that hold it. */
void ir_propagate(struct arena *arena, struct ir_program *program);

/* simplify.c: drops the steps that cannot be reached or have no use. */
void ir_simplify(struct arena *arena, struct ir_program *program);

/* split.c: moves long runs of steps into functions of their own. */
void ir_split(struct arena *arena, struct ir_program *program);

/* check.c: NULL, or what is wrong.  A fault here is a bug of ours, never of the script's. */
const char *ir_check(struct arena *arena, const struct ir_program *program);

/* dump.c: what --dump-ir prints. */
void ir_dump(const struct ir_program *program, struct buffer *out);
void ir_dump_step(const struct ir_step *step, struct buffer *out); /* its first line */

#endif
