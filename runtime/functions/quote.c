#include "data/result.h"
#include "quote.h"
#include "stp_operations.h"

#define CUT_MARK "\"..."

/* Writes the first character of text, and returns the rest. */
static const char *escape_character(struct stp_sink *sink, const char *text)
{
	char escape[STP_FORMAT_MOST_ESCAPE];
	u32 code, length = stp_utf8_decode(text, 4, &code);

	if (length > 1) {
		stp_format(sink, code > 0xffff ? "\\U%08X" : "\\u%04X",
			   &(union stp_value){ .number = code });
		return text + length;
	}
	if (*text == '"')
		sink_byte(sink, '\\');
	sink_bytes(sink, escape, stp_format_escape(escape, (u8)*text));
	return text + 1;
}

STP_OPERATION(const char *, stp_text_strn, struct stp_context *c, char *out, const char *text,
	      s64 most, s64 quoted)
{
	struct stp_sink sink = result_sink(out);
	u64 reserved = quoted ? sizeof(CUT_MARK) - 1 : 0, cut;
	int is_asked = most >= 1 && (u64)most <= sink.room;

	if (!is_asked)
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
		if (!is_asked)
			stp_count_cut();
		sink.length = cut;
		sink_text(&sink, quoted ? CUT_MARK : "");
	}
	return sink_finish(&sink);
}

STP_OPERATION(const char *, stp_prometheus_label, struct stp_context *c, char *out,
	      const char *text)
{
	struct stp_sink sink = result_sink(out);

	if (!stp_format_label(&sink, text))
		stp_count_cut();
	return sink_finish(&sink);
}
