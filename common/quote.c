#include "common/quote.h"

#include "stp_format.h"

#include <string.h>

static bool is_control(char byte)
{
	return (unsigned char)byte < ' ' || byte == 0x7f;
}

/* Adds the longest start of the bytes that needs no escape, and returns what follows. */
static const char *add_plain(struct buffer *out, const char *start, const char *end)
{
	const char *at = start;
	u32 code;

	for (size_t length; at < end && !is_control(*at) && *at != '"' && *at != '\\' &&
			    (length = stp_utf8_decode(at, end - at, &code));)
		at += length;
	buffer_add(out, start, at - start);
	return at;
}

bool quote_json(struct buffer *out, const char *bytes, size_t length)
{
	const char *end = bytes + length;
	bool is_exact = true;

	buffer_add_char(out, '"');
	for (const char *at = bytes; (at = add_plain(out, at, end)) < end; at++) {
		if (*at == '\n' || *at == '\t') {
			buffer_add_text(out, *at == '\n' ? "\\n" : "\\t");
		} else if (*at == '"' || *at == '\\') {
			buffer_add(out, (char[]){ '\\', *at }, 2);
		} else if (is_control(*at)) {
			buffer_printf(out, "\\u%04x", *at);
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
