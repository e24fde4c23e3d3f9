/* Telling text from other bytes. */
#include "sink.h"

u32 stp_utf8_decode(const char *text, u64 left, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	u32 length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > left)
		return 0;
	*code &= 0x7f >> length;
	for (u32 i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	return *code < least[length] || *code > 0x10ffff || (*code & ~0x7ffU) == 0xd800 ? 0
											: length;
}

static int is_hex(char byte)
{
	return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f');
}

/* Writes the first character of text, and returns the rest. */
static const char *put_label_character(struct stp_sink *sink, const char *text)
{
	u32 code, length = stp_utf8_decode(text, 4, &code);

	if (*text == '\n') {
		sink_text(sink, "\\n");
	} else if (!length || (code < ' ' && code != '\t') || code == 0x7f ||
		   (code == '\\' && text[1] == 'x' && is_hex(text[2]) && is_hex(text[3]))) {
		stp_format(sink, "\\\\x%02x", &(union stp_value){ .number = (u8)*text });
	} else {
		if (code == '"' || code == '\\')
			sink_byte(sink, '\\');
		sink_bytes(sink, text, length);
	}
	return text + (length ?: 1);
}

int stp_format_label(struct stp_sink *sink, const char *text)
{
	sink_byte(sink, '"');
	while (*text) {
		u64 before = sink->length;
		const char *rest = put_label_character(sink, text);

		if (sink->length >= sink->room) {
			sink->length = before;
			break;
		}
		text = rest;
	}
	sink_byte(sink, '"');
	return !*text;
}
