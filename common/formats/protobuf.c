#include "common/formats/protobuf.h"

#include <string.h>

#define LONGEST_VARINT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
};

static size_t encode(char *at, uint64_t value)
{
	size_t length = 0;

	for (; value >= 0x80; value >>= 7)
		at[length++] = (char)(value | 0x80);
	at[length] = (char)value;
	return length + 1;
}

void proto_varint(struct buffer *out, uint64_t value)
{
	size_t length = encode(buffer_reserve(out, LONGEST_VARINT), value);

	out->length += length;
}

void proto_number(struct buffer *out, uint32_t field, uint64_t value)
{
	proto_varint(out, field << 3 | WIRE_VARINT);
	proto_varint(out, value);
}

void proto_fixed64(struct buffer *out, uint32_t field, uint64_t bits)
{
	proto_varint(out, field << 3 | WIRE_FIXED64);
	buffer_add(out, &bits, sizeof(bits));
}

void proto_string(struct buffer *out, uint32_t field, const char *text)
{
	proto_varint(out, field << 3 | WIRE_BYTES);
	proto_varint(out, strlen(text));
	buffer_add_text(out, text);
}

/* One byte is left for the length, which is enough for most. */
size_t proto_open(struct buffer *out, uint32_t field)
{
	proto_varint(out, field << 3 | WIRE_BYTES);
	proto_varint(out, 0);
	return out->length;
}

void proto_close(struct buffer *out, size_t start)
{
	size_t length = out->length - start;
	char bytes[LONGEST_VARINT];
	size_t more = encode(bytes, length) - 1;

	if (more) {
		buffer_reserve(out, more);
		memmove(out->data + start + more, out->data + start, length);
		out->length += more;
	}
	memcpy(out->data + start - 1, bytes, more + 1);
}
