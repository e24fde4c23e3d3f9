/* Pass 3: the state and the parts of the emitter.
 *
 * Each expression becomes C statements that leave its value in a temporary, so it is evaluated
 * left to right and an error can leave from any point.  Longs live in C variables.  A string is a
 * pointer: to a literal, to where the value is stored, or to a slot of the per-CPU frame F.
 * No name or text of the script's reaches the C except through c_string() and c_comment(). */
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "translator/passes/effects.h"
#include "translator/providers/provider.h"

/* Of the function or handler being written. */
struct routine_state {
	const struct function *function; /* one of these two is NULL */
	const struct handler *handler;
	struct effects *effects;
	uint32_t next_name;
	uint64_t slots; /* of the frame, in use at this point */
	uint64_t most_slots, most_with_calls;
	const char *on_error, *on_continue; /* labels */
	uint64_t key_slots;		    /* where the keys of locked shards start */
	bool holds_locks;		    /* for certain, at this point */
	bool counts_statements, checks_every_count;
	bool in_try;
	bool strings_may_change; /* while the statement in hand is evaluated, so copy what is read
				  */
};

struct place {
	uint32_t number;
	struct span span;
};

struct format {
	uint32_t number;
	const struct print *print; /* the first that has it */
	const char *origins;
};

struct emitter {
	struct unit *u;
	struct arena *arena;
	struct buffer *out;
	unsigned depth;
	struct buffer declarations; /* prototypes and tables, which go before all code */
	struct table formats, events, places, declared;
	uint64_t slot_size, own_size;
	bool saves_texts; /* some @entry value is a string */
	bool captures;	  /* the script asks what a regular expression matched */
	struct routine_state r;
};

/* writer.c */
void emit(struct emitter *em, const char *format, ...) PRINTF_LIKE(2, 3);
void emit_open(struct emitter *em, const char *format, ...) PRINTF_LIKE(2, 3); /* adds " {" */
void emit_close(struct emitter *em, const char *after);
void emit_else(struct emitter *em);
char *textf(struct emitter *em, const char *format, ...) PRINTF_LIKE(2, 3);
const char *c_string(struct emitter *em, const char *text);	    /* NULL gives STP_NULL */
const char *c_value_string(struct emitter *em, const char *text);   /* cut to MAXSTRINGLEN */
const char *c_initial_string(struct emitter *em, const char *text); /* likewise, for an array */
const char *c_number(struct emitter *em, int64_t number);
const char *c_comment(struct emitter *em, const char *text);
const char *c_type(enum type type);   /* ready for a name to follow */
const char *c_member(enum type type); /* of union stp_value */
const char *c_list(struct emitter *em, const char *first, const text_list *rest);

/* routine.c: temporaries, errors and the budget */
const char *new_name(struct emitter *em, const char *prefix);
const char *emit_temporary(struct emitter *em, enum type type, const char *format, ...)
	PRINTF_LIKE(3, 4);
const char *slot_at(struct emitter *em, uint64_t slot);
const char *take_slots(struct emitter *em, uint64_t bytes);
void emit_check(struct emitter *em, struct span span);
void emit_raise_if(struct emitter *em, struct span span, const char *condition, const char *call);
void emit_need_stack(struct emitter *em, uint64_t bytes, struct span span);
void emit_take_locks(struct emitter *em);
void emit_function(struct emitter *em, const struct function *f);
void emit_handler(struct emitter *em, const struct handler *h);
const char *function_head(struct emitter *em, const struct function *f);

/* stack.c.  A large frame could pass the end of the stack before any check inside it ran, so the
 * check is made on the way in.  A small one gives 0. */
uint64_t large_frame_bytes(const struct scope *scope, const struct stmt *body,
			   const struct effects *effects);
uint64_t array_words(const struct stmt *s); /* in the C arrays of its own expressions */

/* globals.c */
void emit_global(struct emitter *em, struct global *global);
const char *global_name(struct emitter *em, const struct global *global);

/* places.c: variables and elements */
const char *variable_name(struct emitter *em, const struct variable *v);
const char *saved_place(struct emitter *em, const struct variable *v);
const char *locked_key(struct emitter *em, const struct global *global, uint32_t index);
text_list emit_keys(struct emitter *em, const struct expr *place);
const char *emit_read(struct emitter *em, const struct expr *place);
const char *emit_modify(struct emitter *em, const struct expr *e, bool value_wanted);
void emit_set_variable(struct emitter *em, const struct expr *variable, const char *value,
		       enum stp_origin origin);
const char *emit_statistic(struct emitter *em, const struct expr *place); /* may point at none */
const char *layout_of(struct emitter *em, const struct expr *place);
const char *emit_slice(struct emitter *em, struct expr *const *keys, uint32_t count);
const char *emit_in(struct emitter *em, const struct expr *e);
void emit_delete(struct emitter *em, const struct expr *place);

/* exprs.c.  These return C for the value, which stays valid to the end of the statement.  A new
 * string may be built in `into`, if that is not NULL. */
const char *emit_expr(struct emitter *em, const struct expr *e);
const char *emit_expr_into(struct emitter *em, const struct expr *e, const char *into);
const char *emit_arithmetic(struct emitter *em, const struct expr *e, const char *left,
			    const char *right);
const char *c_extractor(enum extractor extractor);

/* strings.c.  A string is marked if its origin says so; these return C that gives `to`. */
enum stp_origin origin_in_c(const struct expr *e); /* of what emit_expr() gives */
const char *c_copy(struct emitter *em, const char *to, enum stp_origin to_origin, const char *from,
		   enum stp_origin origin);
const char *c_join(struct emitter *em, const char *to, enum stp_origin to_origin, const char *first,
		   enum stp_origin first_origin, const char *second, enum stp_origin second_origin);
const char *emit_literal(struct emitter *em, const char *text);

/* The room that a record needs, which is measured only when the most that it could is not free. */
struct record_size {
	uint64_t fixed, most;
	text_list measures;
};
void record_add_string(struct emitter *em, struct record_size *size, const char *value,
		       bool is_marked);
const char *c_record_most(struct emitter *em, const struct record_size *size);
const char *c_record_exact(struct emitter *em, const struct record_size *size);

/* calls.c and prints.c */
const char *emit_call(struct emitter *em, const struct expr *e, const char *into);
const char *emit_print(struct emitter *em, const struct expr *e, const char *into);

/* events.c */
void emit_event(struct emitter *em, const struct expr *e);
unsigned event_marks(const struct unit *u); /* what the context asks of a handler that prints */
void events_describe(struct emitter *em, struct buffer *manifest);

/* stmts.c */
void emit_stmts(struct emitter *em, struct stmt *s);
void emit_budget_check(struct emitter *em, struct span span, int64_t units);

/* embedded.c */
uint64_t embedded_stack_bytes(const struct unit *u, const struct function *f);
void emit_embedded_prelude(struct emitter *em);
void emit_embedded_body(struct emitter *em, const struct function *f);
const char *emit_embedded_expr(struct emitter *em, const struct expr *e);

/* tables.c */
void emit_tables(struct emitter *em);

#endif
