#include "common/text/quote.h"

#include <string.h>

static bool is_control(u32 code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* The end of the longest start of the bytes that is harmless and has none of `special`. */
static const char *skip_plain(const char *at, const char *end, const char *special)
{
	u32 code;

	for (size_t length; at < end && (length = stp_utf8_decode(at, end - at, &code)) &&
			    !is_control(code) && !(*special && strchr(special, *at));)
		at += length;
	return at;
}

/* Adds the longest start of the bytes that needs no escape, and returns what follows. */
static const char *add_plain(struct buffer *out, const char *start, const char *end,
			     const char *special)
{
	const char *at = skip_plain(start, end, special);

	buffer_add(out, start, at - start);
	return at;
}

bool quote_is_harmless(const char *bytes, size_t length)
{
	return skip_plain(bytes, bytes + length, "") == bytes + length;
}

static void add_escaped(struct buffer *out, const char *at, const char *end)
{
	char escape[STP_FORMAT_MOST_ESCAPE];

	for (; (at = add_plain(out, at, end, "")) < end; at++)
		buffer_add(out, escape, stp_format_escape(escape, (u8)*at));
}

/* A traced run is judged alone, so no control can be made of its bytes and its neighbour's. */
void quote_traced(struct buffer *out, const char *bytes, size_t length, struct stp_marks marks)
{
	for (size_t start = 0, end; start < length; start = end) {
		int is_traced = stp_is_traced(marks, start);

		end = marks.origin == STP_MARKED ? start + 1 : length;
		while (end < length && stp_is_traced(marks, end) == is_traced)
			end++;
		if (is_traced)
			add_escaped(out, bytes + start, bytes + end);
		else
			buffer_add(out, bytes + start, end - start);
	}
}

void quote_traced_end(struct buffer *text, size_t start)
{
	AUTO_BUFFER struct buffer raw = { 0 };

	if (start == text->length || quote_is_harmless(text->data + start, text->length - start))
		return;
	buffer_add(&raw, text->data + start, text->length - start);
	text->length = start;
	add_escaped(text, raw.data, raw.data + raw.length);
}

bool quote_json(struct buffer *out, const char *bytes, size_t length)
{
	const char *end = bytes + length;
	bool is_exact = true;

	buffer_add_char(out, '"');
	for (const char *at = bytes; (at = add_plain(out, at, end, "\"\\")) < end; at++) {
		u32 code, size = stp_utf8_decode(at, end - at, &code);

		if (*at == '\n' || *at == '\t') {
			buffer_add_text(out, *at == '\n' ? "\\n" : "\\t");
		} else if (*at == '"' || *at == '\\') {
			buffer_add(out, (char[]){ '\\', *at }, 2);
		} else if (size) {
			buffer_printf(out, "\\u%04x", code);
			at += size - 1;
		} else {
			buffer_add_text(out, "\\ufffd");
			is_exact = false;
		}
	}
	buffer_add_char(out, '"');
	return is_exact;
}

void quote_hex(struct buffer *out, const char *bytes, size_t length)
{
	static const char digits[] = "0123456789abcdef";

	buffer_add_char(out, '"');
	for (size_t i = 0; i < length; i++)
		buffer_add(out, (char[]){ digits[(uint8_t)bytes[i] >> 4], digits[bytes[i] & 15] },
			   2);
	buffer_add_char(out, '"');
}

void quote_label(struct buffer *out, const char *text)
{
	size_t most = STP_FORMAT_MOST_LABEL_BYTE * strlen(text) + strlen("\"\"");
	struct stp_sink sink = { .data = buffer_reserve(out, most), .room = most };

	stp_format_label(&sink, text);
	out->length += sink.length;
	out->data[out->length] = '\0';
}
