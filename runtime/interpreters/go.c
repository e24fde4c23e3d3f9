/* What an interface of Go's holds, as TYPE(VALUE). */
#include "interpreters/text.h"

#define TYPE_IN_TABLE 8

/* In a type */
enum {
	SIZE = 0,
	FLAGS = 20,
	KIND = 23,
	NAME = 40, /* an offset from the start of the program's types */
};

#define HAS_EXTRA_STAR 2
#define KIND_BITS 0x1f

enum {
	BOOL = 1,
	FIRST_SIGNED,
	FIRST_UNSIGNED = 7,
	FLOAT32 = 13,
	FLOAT64,
	STRING = 24,
};

struct reader {
	struct stp_sink sink;
	int has_failed;
};

static u64 number_at(struct reader *r, u64 address, u32 size)
{
	u64 number = 0;

	r->has_failed |= size > sizeof(number) || !stp_try_read(&number, (s64)address, size, 1);
	return number;
}

/* A name is a byte of flags, its length in groups of 7 bits, and its text. */
static void add_name(struct reader *r, u64 name, u64 skipped)
{
	u64 length = number_at(r, ++name, 1);

	if (length & 0x80)
		length = (length & 0x7f) | number_at(r, ++name, 1) << 7;
	for (u64 i = skipped; i < length && r->sink.length <= r->sink.room && !r->has_failed; i++)
		sink_byte(&r->sink, (char)number_at(r, name + 1 + i, 1) ?: '?');
}

static void add_value(struct stp_context *c, struct reader *r, u64 type, u32 kind, u64 data)
{
	if (kind > FLOAT64) {
		stp_sink_formatted(&r->sink, "%p", (s64)data);
		return;
	}
	u32 size = number_at(r, type + SIZE, 1), spare = (64 - 8 * size) & 63;
	u64 value = number_at(r, data, size);

	if (kind == BOOL)
		sink_text(&r->sink, value ? "true" : "false");
	else if (kind < FIRST_UNSIGNED)
		stp_sink_formatted(&r->sink, "%d", (s64)(value << spare) >> spare);
	else if (kind < FLOAT32)
		stp_sink_formatted(&r->sink, "%u", (s64)value);
	else
		stp_sink_double(c, &r->sink,
				kind == FLOAT32 ? stp_widen_float(c, (s64)value) : (s64)value,
				kind == FLOAT32);
}

STP_OPERATION(const char *, stp_go_interface, struct stp_context *c, char *out, s64 type,
	      s64 is_table, s64 data, s64 types, s64 types_end)
{
	struct reader r = { result_sink(out) };

	if (!type)
		return "nil";
	type = is_table ? (s64)number_at(&r, type + TYPE_IN_TABLE, sizeof(u64)) : type;
	u32 kind = number_at(&r, type + KIND, 1) & KIND_BITS;

	if (kind == STRING) {
		s64 text = (s64)number_at(&r, data, sizeof(u64));
		s64 length = (s64)number_at(&r, data + sizeof(u64), sizeof(u64));

		return r.has_failed ? "ERROR" : stp_quote_buffer(c, out, text, length, 1 << 30, 1);
	}
	/* The name of one that the program made as it ran, or of a plugin's, is elsewhere. */
	if (type >= types && type < types_end)
		add_name(&r, types + number_at(&r, type + NAME, sizeof(u32)),
			 !!(number_at(&r, type + FLAGS, 1) & HAS_EXTRA_STAR));
	else
		sink_byte(&r.sink, '?');
	sink_byte(&r.sink, '(');
	add_value(c, &r, type, kind, data);
	sink_byte(&r.sink, ')');
	return r.has_failed ? "ERROR" : result_finish(&r.sink);
}
