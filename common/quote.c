#include "common/quote.h"

#include <ctype.h>
#include <string.h>

/* Of the character that starts here; 0 if it is cut short, overlong, a surrogate or too large. */
static size_t character_length(const char *text, size_t left)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code < least[length] || code > 0x10ffff || (code & ~0x7ffU) == 0xd800 ? 0 : length;
}

static bool is_control(char byte)
{
	return (unsigned char)byte < ' ' || byte == 0x7f;
}

/* Adds the longest start of the bytes that needs no escape, and returns what follows. */
static const char *add_plain(struct buffer *out, const char *start, const char *end)
{
	const char *at = start;

	for (size_t length; at < end && !is_control(*at) && *at != '"' && *at != '\\' &&
			    (length = character_length(at, end - at));)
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

static bool looks_escaped(const char *at)
{
	return at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3]);
}

void quote_label(struct buffer *out, const char *text)
{
	const char *end = text + strlen(text);

	buffer_add_char(out, '"');
	for (const char *at = text; (at = add_plain(out, at, end)) < end; at++) {
		if (*at == '\n' || *at == '\t')
			buffer_add_text(out, *at == '\n' ? "\\n" : "\t");
		else if (*at == '"' || (*at == '\\' && !looks_escaped(at)))
			buffer_add(out, (char[]){ '\\', *at }, 2);
		else
			buffer_printf(out, "\\\\x%02x", (unsigned char)*at);
	}
	buffer_add_char(out, '"');
}
