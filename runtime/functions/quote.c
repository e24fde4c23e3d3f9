#include "quote.h"
#include "result.h"

#define CUT_MARK "\"..."

/* Returns the length of the well-formed UTF-8 sequence of several bytes that starts text, or 0. */
static u32 decode_utf8(const u8 *text, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	u32 length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;
	*code = text[0] & (0x7f >> length);
	for (u32 i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	return *code >= least[length] && *code <= 0x10ffff ? length : 0;
}

/* Writes the first character of text, and returns the rest. */
static const char *escape_character(struct stp_sink *sink, const char *text)
{
	char escape[STP_FORMAT_MOST_ESCAPE];
	u32 code, length = decode_utf8((const u8 *)text, &code);

	if (length) {
		stp_format(sink, code > 0xffff ? "\\U%08X" : "\\u%04X",
			   &(union stp_value){ .number = code });
		return text + length;
	}
	if (*text == '"')
		sink_byte(sink, '\\');
	sink_bytes(sink, escape, stp_format_escape(escape, (u8)*text));
	return text + 1;
}

const char *stp_text_strn(struct stp_context *c, char *out, const char *text, s64 most, s64 quoted)
{
	struct stp_sink sink = result_sink(out);
	u64 reserved = quoted ? sizeof(CUT_MARK) - 1 : 0, cut;

	if (most < 1 || (u64)most > sink.room)
		most = (s64)sink.room;
	if (quoted)
		sink_byte(&sink, '"');
	cut = sink.length;
	while (*text && sink.length <= (u64)most) {
		text = escape_character(&sink, text);
		if (sink.length + reserved <= (u64)most)
			cut = sink.length;
	}
	if (quoted)
		sink_byte(&sink, '"');
	if (sink.length > (u64)most) {
		sink.length = cut;
		sink_text(&sink, quoted ? CUT_MARK : "");
	}
	return sink_finish(&sink);
}
