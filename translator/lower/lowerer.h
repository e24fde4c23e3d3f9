/* The state and the parts of lowering.  Private to this folder.
 *
 * Each expression becomes steps that leave its value in a register, so it is evaluated left to
 * right and an error can leave from any point.  Room for strings comes in slots of one size, which
 * a statement takes from the frame and gives back when it ends. */
#ifndef LOWER_LOWERER_H
#define LOWER_LOWERER_H

#include "translator/analysis/effects.h"
#include "translator/lower/lower.h"
#include "translator/providers/provider.h"

typedef VEC(struct ir_register *) register_list;

/* A lock that the handler takes, and for a shard the keys that chose it. */
struct held_lock {
	const struct global *global;
	const struct expr *index; /* that has the keys, or NULL */
	struct ir_register *lock;
	register_list keys;
};

/* Of the function or handler being lowered. */
struct routine_state {
	const struct function *function; /* one of these two is NULL */
	const struct handler *handler;
	struct effects *effects;
	struct ir_routine *routine;
	ir_block *block; /* that steps are added to */
	uint64_t slots;	 /* in use at this point */
	uint64_t most_slots, most_with_calls;
	struct ir_label *done, *on_error, *on_continue, *on_break;
	register_list walks; /* one for each depth of foreach */
	uint32_t open_walks;

	struct ir_register *held; /* how many locks are; the script's counts even if not needed */
	VEC(struct held_lock) locks;	       /* in the order that they are taken */
	uint32_t cold_locks;		       /* how many of those come before the script's */
	uint64_t key_slots;		       /* where the keys of locked shards start */
	enum lock_stage holds_locks;	       /* for certain, at this point */
	struct ir_operand row_lock, row_array; /* from lock_row() to unlock_row(); else nothing */

	bool counts_statements, checks_every_count;
	bool in_try;
	bool strings_may_change; /* during the statement in hand, so copy what is read */
};

/* Where one of the script's variables is. */
struct home {
	struct ir_global *global;
	struct ir_register *reg;
	uint64_t slot;	       /* of a local string that is written to */
	uint64_t saved_offset; /* of an @entry value */
};

/* What a handler has become. */
struct lowered_handler {
	struct ir_routine *handler, *entry;
	uint32_t saved_size;
};

struct lowerer {
	struct unit *u;
	struct arena *arena;
	struct ir_program *program;
	struct home *homes;		  /* by the variables' ids */
	struct ir_routine **functions;	  /* by the functions' ids */
	struct lowered_handler *handlers; /* in the unit's order */
	struct table formats, events, places, natives;
	struct buffer formats_listed, places_listed; /* their entries of the manifest */
	uint64_t slot_size;
	bool saves_texts; /* some @entry value is a string */
	bool captures;	  /* the script asks what a regular expression matched */
	struct routine_state r;
};

/* steps.c.  Where an operand is optional, IR_NOTHING stands for none. */

#define NO_OPERAND ((struct ir_operand){ .kind = IR_NOTHING, .type = IR_VOID })
#define OPERANDS(...)                                                                              \
	((ir_operand_list){ (struct ir_operand[]){ __VA_ARGS__ },                                  \
			    ARRAY_SIZE(((struct ir_operand[]){ __VA_ARGS__ })), 0 })

/* Each adds an operation, and gives its result. */
#define DO(l, name, ...) operate(l, IR_##name, OPERANDS(__VA_ARGS__), NULL)
#define DO_WITH(l, name, rest, ...) operate(l, IR_##name, OPERANDS(__VA_ARGS__), rest)
#define DO_BARE(l, name) operate(l, IR_##name, (ir_operand_list){ 0 }, NULL)
struct ir_operand operate(struct lowerer *l, enum ir_operation operation, ir_operand_list first,
			  const ir_operand_list *rest);

enum ir_type ir_type_of(enum type type);
struct ir_operand empty_value(enum ir_type type); /* 0 or "" */
struct ir_register *new_register(struct lowerer *l, enum ir_type type);
struct ir_step *new_step(struct lowerer *l, enum ir_step_kind kind);
void set_register(struct lowerer *l, struct ir_register *reg, struct ir_operand value);
struct ir_register *register_with(struct lowerer *l, struct ir_operand value); /* a new one */

struct ir_label *new_label(struct lowerer *l, const char *purpose);
void put_label(struct lowerer *l, struct ir_label *label);
void jump_to(struct lowerer *l, struct ir_label *label);
void jump_unless(struct lowerer *l, struct ir_operand condition, enum ir_odds odds,
		 struct ir_label *label);

/* Steps go inside a branch or a loop from its opening to its closing. */
struct nesting {
	struct ir_step *step;
	ir_block *outer;
};
struct nesting open_if(struct lowerer *l, struct ir_operand condition, enum ir_odds odds);
struct nesting open_unless(struct lowerer *l, struct ir_operand condition, enum ir_odds odds);
void open_else(struct lowerer *l, struct nesting branch);
struct nesting open_loop(struct lowerer *l);
void close_nesting(struct lowerer *l, struct nesting nesting);

/* These leave for the handler of errors, blaming the span: if one has been raised, at once, and
 * if an operation that tells of its failure gave 0. */
void check_errors(struct lowerer *l, struct span span);
void fail_at(struct lowerer *l, struct span span);
void fail_unless(struct lowerer *l, struct ir_operand success, struct span span);

struct ir_operand slot_room(struct lowerer *l, uint64_t slot);
struct ir_operand take_room(struct lowerer *l, uint64_t bytes);
struct ir_operand room_or_new(struct lowerer *l, struct ir_operand into);

/* strings.c.  A string is marked if its origin says so. */
enum stp_origin origin_of_value(const struct expr *e); /* that value_of() gives */
struct ir_operand text_that_fits(struct lowerer *l, const char *text);
struct ir_operand copy_string(struct lowerer *l, struct ir_operand to, enum stp_origin to_origin,
			      struct ir_operand from, enum stp_origin origin);
struct ir_operand join_strings(struct lowerer *l, struct ir_operand to, enum stp_origin to_origin,
			       struct ir_operand first, enum stp_origin first_origin,
			       struct ir_operand second, enum stp_origin second_origin);

/* exprs.c.  A value stays valid to the end of the statement.  A new string may be built in the room
 * `into`, if there is one. */
struct ir_operand value_of(struct lowerer *l, const struct expr *e);
struct ir_operand value_into(struct lowerer *l, const struct expr *e, struct ir_operand into);
struct ir_operand calculate(struct lowerer *l, const struct expr *e, struct ir_operand left,
			    struct ir_operand right);
struct ir_operand extractor_number(enum extractor extractor);

/* variables.c: variables, and the elements of arrays */
struct home *home_of(struct lowerer *l, const struct variable *v);
struct ir_operand global_of_lvalue(struct lowerer *l, const struct expr *lvalue);
struct ir_operand read_lvalue(struct lowerer *l, const struct expr *lvalue);
struct ir_operand statistic_of(struct lowerer *l, const struct expr *lvalue); /* may be none */
struct ir_operand modify_lvalue(struct lowerer *l, const struct expr *e, bool value_wanted);
void set_variable(struct lowerer *l, const struct expr *variable, struct ir_operand value,
		  enum stp_origin origin);
ir_operand_list slice_of(struct lowerer *l, struct expr *const *keys, uint32_t count);
struct ir_operand test_membership(struct lowerer *l, const struct expr *e);
void delete_lvalue(struct lowerer *l, const struct expr *lvalue);

/* calls.c, prints.c and events.c */
struct ir_operand value_of_call(struct lowerer *l, const struct expr *e, struct ir_operand into);
struct ir_operand value_of_print(struct lowerer *l, const struct expr *e, struct ir_operand into);
void record_event(struct lowerer *l, const struct expr *e);
unsigned event_marks(const struct unit *u); /* what the context asks of a handler that prints */
void describe_context(struct lowerer *l, struct buffer *manifest);

/* embedded.c */
const struct ir_embedded *embedded_code(struct lowerer *l, const struct expr *code);
struct ir_operand value_of_embedded(struct lowerer *l, const struct expr *e);
void run_embedded_body(struct lowerer *l, const struct function *f);

/* stmts.c and foreach.c */
void run_stmts(struct lowerer *l, struct stmt *s);
void run_turn(struct lowerer *l, const struct stmt *loop, struct stmt *body, struct ir_label *end);
void run_foreach(struct lowerer *l, const struct stmt *s);
void check_budget(struct lowerer *l, struct span span, int64_t units);

/* locks.c */
void prepare_locks(struct lowerer *l);
void take_locks(struct lowerer *l, enum lock_stage stage); /* unless they are held */
void release_locks(struct lowerer *l);

/* Before a split global is used in any way but by adding.  An array's rows still need gathering. */
void settle_shares(struct lowerer *l, const struct expr *lvalue);

/* Around one use of an element, which do nothing unless its array is locked for each use.  Between
 * them, each way out by an error starts with drop_row_lock(). */
void lock_row(struct lowerer *l, const struct expr *element, const ir_operand_list *keys);
void unlock_row(struct lowerer *l);
void drop_row_lock(struct lowerer *l);

/* stack.c.  A large frame could pass the end of the kernel's stack before any check inside it ran,
 * so the check is made on the way in.  A small one gives 0. */
uint64_t large_frame_bytes(const struct scope *scope, const struct stmt *body,
			   const struct effects *effects);
uint64_t embedded_stack_bytes(const struct unit *u, const struct function *f);
void need_stack(struct lowerer *l, uint64_t bytes, struct span span);

/* routines.c.  Every function is declared before any is lowered. */
void declare_function(struct lowerer *l, struct function *f);
void lower_function_body(struct lowerer *l, const struct function *f);
struct lowered_handler lower_handler_bodies(struct lowerer *l, const struct handler *h);

/* sites.c and manifest.c */
void gather_parts(struct lowerer *l);
unsigned marks_of_handler(const struct handler *h);
const char *write_manifest(struct lowerer *l);

#endif
