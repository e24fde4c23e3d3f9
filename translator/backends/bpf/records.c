/* Records.  A hot routine writes numbers and plain strings in line, while the most that they could
 * take is known to be free. */
#include "runtime/include/stp_out.h"
#include "translator/backends/bpf/compiler.h"

#include <string.h>

#define MOST_FIELDS_IN_LINE 12

static void write_in_line(struct translation *t, const struct ir_step *step, const char *fields,
			  struct code_value kind, struct code_block *done)
{
	struct code_block *slow = code_new_block(&t->b);
	int64_t most = 0;

	for (const char *field = fields; *field; field++)
		most += 8 + (*field == IR_FIELD_STRING ? t->c->program->limits.string_size : 0);
	struct code_value at = LIBRARY_OFTEN(t, "stp_out_try", t->context, code_number(most));

	code_branch(&t->b, BPF_JEQ, at, code_number(0), slow);
	for (uint32_t i = 0; fields[i]; i++) {
		struct code_value value = operand_value(t, &step->operands.items[2 + i]);

		if (fields[i] == IR_FIELD_STRING) {
			at = LIBRARY(t, "stp_quick_put_text", at, value);
		} else {
			code_store(&t->b, 8, at, 0, value);
			at = code_plus(&t->b, at, 8);
		}
	}
	LIBRARY_OFTEN(t, "stp_out_commit", t->context, kind, at);
	code_jump(&t->b, done);
	slow->is_rare = true;
	code_place(&t->b, slow);
}

void translate_record(struct translation *t, const struct ir_step *step)
{
	struct code_value kind = code_number(STP_RECORD_FORMAT + step->operands.items[0].number);
	struct code_block *done = code_new_block(&t->b);
	const char *fields = step->operands.items[1].text;

	if (t->is_hot && strlen(fields) <= MOST_FIELDS_IN_LINE && !fields[strspn(fields, "8s")])
		write_in_line(t, step, fields, kind, done);
	LIBRARY(t, "stp_put_record", t->context, kind, operand_value(t, &step->operands.items[1]),
		list_operands(t, step, 2, t->list));
	code_place(&t->b, done);
}
