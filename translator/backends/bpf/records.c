/* Records and events.  A hot routine writes numbers and plain strings in line, while the most that
 * they could take is known to be free. */
#include "runtime/include/stp_event.h"
#include "translator/backends/bpf/compiler.h"

#include <string.h>

#define MOST_FIELDS_IN_LINE 12

/* There is always room for a word. */
static struct code_value put_number(struct translation *t, struct code_value at,
				    struct code_value value, int64_t size)
{
	code_store(&t->b, 8, at, 0, value);
	return code_plus(&t->b, at, size);
}

static int64_t context_size(const struct translation *t, const struct ir_step *step)
{
	int64_t size = 0;

	vec_each(field, &t->c->program->context)
		size += field.size ?: STP_PROCNAME_SIZE;
	return step->operation == IR_event ? size : 0;
}

static struct code_value put_context(struct translation *t, const struct ir_step *step,
				     struct code_value at)
{
	if (step->operation != IR_event)
		return at;
	vec_each(field, &t->c->program->context)
		at = field.size ? put_number(t, at, LIBRARY_OFTEN(t, field.symbol, t->context),
					     field.size)
				: LIBRARY_OFTEN(t, "stp_put_procname", at);
	return at;
}

static void write_in_line(struct translation *t, const struct ir_step *step, const char *fields,
			  struct code_value kind, struct code_block *done)
{
	struct code_block *slow = code_new_block(&t->b);
	int64_t most = context_size(t, step);

	for (const char *field = fields; *field; field++)
		most += 8 + (*field == IR_FIELD_STRING ? t->c->program->limits.string_size : 0);
	struct code_value at = LIBRARY_OFTEN(t, "stp_out_try", t->context, code_number(most));

	code_branch(&t->b, BPF_JEQ, at, code_number(0), slow);
	at = put_context(t, step, at);
	for (uint32_t i = 0; fields[i]; i++) {
		struct code_value value = operand_value(t, &step->operands.items[2 + i]);

		at = fields[i] == IR_FIELD_STRING ? LIBRARY(t, "stp_quick_put_text", at, value)
						  : put_number(t, at, value, fields[i] - '0');
	}
	LIBRARY_OFTEN(t, "stp_out_commit", t->context, kind, at);
	code_jump(&t->b, done);
	slow->is_rare = true;
	code_place(&t->b, slow);
}

void translate_record(struct translation *t, const struct ir_step *step)
{
	bool is_event = step->operation == IR_event;
	struct code_value kind = code_plus(&t->b, operand_value(t, step->operands.items),
					   is_event ? STP_RECORD_EVENT : STP_RECORD_FORMAT);
	struct code_block *done = code_new_block(&t->b);
	const char *fields = step->operands.items[1].text;
	unsigned halves = is_event ? t->c->program->context_stacks : 0;

	if (t->is_hot && !halves && strlen(fields) <= MOST_FIELDS_IN_LINE &&
	    !fields[strspn(fields, "1248s")])
		write_in_line(t, step, fields, kind, done);
	struct code_value letters = operand_value(t, &step->operands.items[1]);
	struct code_value values = list_operands(t, step, 2, t->list);

	if (is_event) {
		struct code_value at =
			LIBRARY(t, "stp_reserve_event", t->context, letters, values,
				code_number(context_size(t, step)), code_number(halves));

		code_branch(&t->b, BPF_JEQ, at, code_number(0), done);
		LIBRARY(t, "stp_put_fields", t->context, kind, put_context(t, step, at), letters,
			values);
	} else {
		LIBRARY(t, "stp_put_record", t->context, kind, letters, values);
	}
	code_place(&t->b, done);
}
