/* The state and the parts of the C back end.  Private to this folder.
 *
 * A register is a C variable, the handler's context is `c`, and its frame is `F`.  No name or text
 * of the script's reaches the C except through c_string(), c_comment() and c_register(). */
#ifndef BACKENDS_C_PRINTER_H
#define BACKENDS_C_PRINTER_H

#include "common/base/table.h"
#include "translator/backends/c/c.h"
#include "translator/ir/searches.h"

struct printer {
	const struct ir_program *program;
	struct arena *arena;
	struct buffer *out;
	unsigned depth;
	struct buffer declarations; /* texts and helpers, which go before all code */
	struct table declared;

	const struct ir_routine *routine; /* being printed */
	uint32_t record_count;		  /* in that */
	ir_search_list searches;
	uint32_t link_count;
};

/* writer.c */
void emit(struct printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
void emit_open(struct printer *p, const char *format, ...) PRINTF_LIKE(2, 3); /* adds " {" */
void emit_close(struct printer *p, const char *after);
void emit_else(struct printer *p);
char *textf(struct printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
const char *c_string(struct printer *p, const char *text); /* NULL gives STP_NULL */
const char *c_number(struct printer *p, int64_t number);
const char *c_comment(struct printer *p, const char *text);
const char *c_type(enum ir_type type); /* ready for a name to follow */
const char *c_register(struct printer *p, const struct ir_register *reg);
const char *c_operand(struct printer *p, const struct ir_operand *operand);
const char *c_value(struct printer *p, const struct ir_operand *operand); /* a union stp_value */
text_list c_operands(struct printer *p, const ir_operand_list *operands, uint32_t first);
const char *c_list(struct printer *p, const char *first, const text_list *rest);

/* globals.c */
void print_global(struct printer *p, const struct ir_global *global);
const char *global_name(struct printer *p, const struct ir_global *global);
const char *c_layout(struct printer *p, const struct ir_global *global);
const char *c_key_type(const struct ir_global *global, uint32_t index);
uint32_t strings_in_row(const struct ir_global *global);

/* lookups.c */
void print_lookups(struct printer *p, const struct ir_global *global);
bool keeps_links(const struct ir_global *global); /* so that a row is looked up only once */

/* routines.c */
const char *routine_name(struct printer *p, const struct ir_routine *routine);
void print_prototypes(struct printer *p);
void print_routine(struct printer *p, const struct ir_routine *routine);
void print_result(struct printer *p, const struct ir_step *step, const char *value);

/* operations.c and records.c */
void print_operation(struct printer *p, const struct ir_step *step);
void print_record(struct printer *p, const struct ir_step *step);

/* embedded.c */
void print_prelude(struct printer *p);
void print_embedded_body(struct printer *p, const struct ir_step *step);
void print_embedded_value(struct printer *p, const struct ir_step *step);

/* tables.c */
void print_tables(struct printer *p);

#endif
