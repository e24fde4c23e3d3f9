/* Records and events.  Each list of fields gets one function that writes them. */
#include "runtime/include/stp_event.h"
#include "runtime/include/stp_marks.h"
#include "translator/backends/c/printer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* More than any buffer holds, and far from overflowing. */
#define LARGEST_RECORD (UINT32_MAX / 4)

enum {
	/* The compiler's time grows faster than the number of branches in a function. */
	MOST_INLINED_RECORDS = 8,
	/* A call would copy more fields than this to the stack. */
	MOST_PASSED_FIELDS = 16,
};

/* The room that a record needs is measured only when the most that it could need is not free. */
struct writer {
	uint64_t fixed, most;
	text_list parameters, measures, puts, marks;
};

static void add_field(struct printer *p, struct writer *w, char field)
{
	const char *name = textf(p, "a%u", w->parameters.count);
	bool is_number = field >= '1' && field <= IR_FIELD_LONG;
	uint64_t size = p->program->limits.string_size;

	vec_push(p->arena, &w->parameters,
		 textf(p, "%s%s", c_type(is_number ? IR_LONG : IR_STRING), name));
	if (is_number) {
		w->fixed += field - '0';
		vec_push(p->arena, &w->puts, textf(p, "stp_put_number(at, %s, %c)", name, field));
	} else if (field == IR_FIELD_BYTES) {
		w->fixed += sizeof(u32) + STP_FORMAT_MOST_MEMORY;
		vec_push(p->arena, &w->parameters, textf(p, "s64 %s_length", name));
		vec_push(p->arena, &w->puts,
			 textf(p, "stp_put_bytes(at, %s, %s_length)", name, name));
	} else {
		w->most += field == IR_FIELD_MARKED ? STP_MARKED_SIZE(size) : size;
		vec_push(p->arena, &w->measures,
			 textf(p,
			       field == IR_FIELD_MARKED ? "stp_marked_size(%s)"
							: "stp_string_length(%s) + 1",
			       name));
		vec_push(p->arena, &w->puts, textf(p, "stp_put_string(at, %s, STP_STRING)", name));
	}
	if (field == IR_FIELD_MARKED)
		vec_push(p->arena, &w->marks, textf(p, "stp_put_marks(at, %s)", name));
}

static void add_context(struct printer *p, struct writer *w)
{
	vec_each(field, &p->program->context) {
		w->fixed += field.size ?: STP_PROCNAME_SIZE;
		vec_push(p->arena, &w->puts,
			 field.size ? textf(p, "stp_put_number(at, %s(c), %u)", field.symbol,
					    field.size)
				    : "stp_put_procname(at)");
	}
}

static const char *c_reservation(struct printer *p, const struct writer *w, bool is_event)
{
	const char *most = textf(p, "%" PRIu64, MIN(w->fixed + w->most, LARGEST_RECORD));
	bool is_measured = w->measures.count && w->fixed + w->most <= LARGEST_RECORD;
	const char *exact = is_measured ? textf(p, "%" PRIu64 " + %s", w->fixed,
						text_list_join(p->arena, &w->measures, " + "))
					: most;

	if (is_event)
		return textf(p, "stp_event_reserve(c, %s, %u)", exact, p->program->context_stacks);
	if (!is_measured)
		return textf(p, "stp_out_reserve(c, %s)", most);
	return textf(p, "stp_out_try(c, %s) ?: stp_out_reserve(c, %s)", most, exact);
}

static void declare_writer(struct printer *p, const char *name, const char *fields, bool is_event,
			   bool is_inlined)
{
	struct buffer *out = &p->declarations;
	struct writer w = { 0 };

	if (is_event) {
		buffer_add_text(out, "#include \"stp_event.h\"\n");
		add_context(p, &w);
	}
	for (; *fields; fields++)
		add_field(p, &w, *fields);
	buffer_printf(out, "%s void %s(%s) {\n\tchar *at = %s;\n\tif (!at) return;\n",
		      is_inlined ? "STP_INLINE" : "STP_APART", name,
		      c_list(p, "struct stp_context *c, u32 number", &w.parameters),
		      c_reservation(p, &w, is_event));
	vec_each(put, &w.puts)
		buffer_printf(out, "\tat = %s;\n", put);
	vec_each(put, &w.marks)
		buffer_printf(out, "\tat = %s;\n", put);
	buffer_printf(out, "\tstp_out_commit(c, STP_RECORD_%s + number, at);\n}\n",
		      is_event ? "EVENT" : "FORMAT");
}

void print_record(struct printer *p, const struct ir_step *step)
{
	const char *fields = step->operands.items[1].text;
	bool is_event = step->operation == IR_event;
	bool is_inlined =
		p->record_count <= MOST_INLINED_RECORDS || strlen(fields) > MOST_PASSED_FIELDS;
	const char *name = textf(p, "%s%s_%s", is_event ? "event" : "record",
				 is_inlined ? "" : "_apart", fields);
	text_list values = c_operands(p, &step->operands, 2);

	if (!table_get(&p->declared, name)) {
		table_put(p->arena, &p->declared, name, p);
		declare_writer(p, name, fields, is_event, is_inlined);
	}
	emit(p, "%s(%s);", name,
	     c_list(p, textf(p, "c, %s", c_operand(p, &step->operands.items[0])), &values));
}
