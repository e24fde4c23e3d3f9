/* Measuring, searching and cutting strings: tapsets/strings.stp. */
#include "data/result.h"
#include "stp_operations.h"

static s64 length_up_to(const char *text, s64 most)
{
	s64 length = 0;

	while (length < most && text[length])
		length++;
	return length;
}

/* Returns what follows `prefix` in text, or NULL if text does not start with it. */
static const char *after_prefix(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return STP_NULL;
	return text;
}

STP_OPERATION(s64, stp_strlen, struct stp_context *c, const char *text)
{
	return stp_string_length(text);
}

STP_OPERATION(const char *, stp_substr, struct stp_context *c, char *out, const char *text,
	      s64 start, s64 length, const char *origins)
{
	struct stp_sink sink = result_sink(out);

	if (start < 0)
		return "";
	start = length_up_to(text, start);
	result_prefix(out, text + start, length);
	if (origins[0] != STP_MARKED)
		return out;
	sink.length = stp_string_length(out);
	stp_mark(&sink, 0, sink.length, stp_marks_of(text, origins[1]), start);
	return stp_marked_finish(&sink);
}

/* These two change only the origin that the translator gives it, as their rows say. */
STP_OPERATION(const char *, stp_same_text, struct stp_context *c, char *out, const char *text)
{
	return result_text(out, text);
}

STP_OPERATION(const char *, stp_trusted_text, struct stp_context *c, char *out, const char *text)
{
	return result_text(out, text);
}

STP_OPERATION(s64, stp_stringat, struct stp_context *c, const char *text, s64 position)
{
	if (position >= 0 && text[length_up_to(text, position)])
		return (s8)text[position];
	stp_fail(c, "stringat(): position %lld is out of bounds in a string of %lld bytes",
		 position, stp_strlen(c, text));
	return 0;
}

STP_OPERATION(s64, stp_strpos, struct stp_context *c, const char *text, const char *wanted)
{
	for (const char *at = text;; at++) {
		if (after_prefix(at, wanted))
			return at - text;
		if (!*at)
			return -1;
	}
}

STP_OPERATION(const char *, stp_str_replace, struct stp_context *c, char *out, const char *text,
	      const char *old, const char *replacement, const char *origins)
{
	struct stp_marks marks = stp_marks_of(text, origins[1]);
	struct stp_marks new_marks = stp_marks_of(replacement, origins[3]);
	struct stp_sink sink = result_sink(out);
	int is_marked = origins[0] == STP_MARKED;

	for (const char *at = text; *at && sink.length <= sink.room;) {
		const char *rest = *old ? after_prefix(at, old) : STP_NULL;
		u64 start = sink.length;

		if (rest)
			sink_text(&sink, replacement);
		else
			sink_byte(&sink, *at);
		if (is_marked)
			stp_mark(&sink, start, sink.length - start, rest ? new_marks : marks,
				 rest ? 0 : at - text);
		at = rest ?: at + 1;
	}
	return is_marked ? stp_marked_finish(&sink) : result_finish(&sink);
}

static s64 digit_value(char digit)
{
	char lower = (char)(digit | 0x20);

	if (digit >= '0' && digit <= '9')
		return digit - '0';
	return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : __LONG_LONG_MAX__;
}

STP_OPERATION(s64, stp_strtol, struct stp_context *c, const char *text, s64 base)
{
	int negative = *text == '-';
	u64 value = 0;

	text += negative;
	if ((base == 0 || base == 16) && text[0] == '0' && (text[1] | 0x20) == 'x') {
		base = 16;
		text += 2;
	} else if (base == 0) {
		base = text[0] == '0' ? 8 : 10;
	}
	for (; digit_value(*text) < base; text++)
		value = value * base + digit_value(*text);
	return (s64)(negative ? -value : value);
}
