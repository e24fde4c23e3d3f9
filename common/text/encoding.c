#include "common/text/encoding.h"

#include <string.h>

enum {
	REPLACEMENT_CHARACTER = 0xfffd
};

static uint32_t unit_at(const char *bytes, bool big_endian)
{
	return (unsigned char)bytes[big_endian ? 1 : 0] | (unsigned char)bytes[big_endian ? 0 : 1]
								  << 8;
}

static void add_utf8(struct buffer *out, uint32_t code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buffer_add_char(out, (char)(leads[trailing] | code >> (6 * trailing)));
	while (trailing--)
		buffer_add_char(out, (char)(0x80 | (code >> (6 * trailing) & 0x3f)));
}

static void convert_utf16(struct buffer *out, const char *bytes, size_t length, bool big_endian)
{
	for (size_t i = 0; i < length; i += 2) {
		uint32_t code =
			i + 1 < length ? unit_at(bytes + i, big_endian) : REPLACEMENT_CHARACTER;
		uint32_t low = i + 3 < length ? unit_at(bytes + i + 2, big_endian) : 0;

		if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			i += 2;
		} else if ((code & 0xf800) == 0xd800) {
			code = REPLACEMENT_CHARACTER;
		}
		if (i || code != 0xfeff)
			add_utf8(out, code);
	}
}

/* With no byte-order mark, text shows its order by starting with two ASCII characters. */
static bool is_utf16(const char *bytes, size_t length, bool big_endian)
{
	if (length >= 2 && unit_at(bytes, big_endian) == 0xfeff)
		return true;
	return length >= 4 && unit_at(bytes, big_endian) - 1 < 0x7f &&
	       unit_at(bytes + 2, big_endian) - 1 < 0x7f;
}

void text_decode(struct buffer *out, const char *bytes, size_t length)
{
	bool big_endian = is_utf16(bytes, length, true);
	size_t mark = length >= 3 && !memcmp(bytes, BYTE_ORDER_MARK, 3) ? 3 : 0;

	if (big_endian || is_utf16(bytes, length, false))
		convert_utf16(out, bytes, length, big_endian);
	else
		buffer_add(out, bytes + mark, length - mark);

	/* Where lines end in a carriage return alone, the first comment would swallow the rest. */
	if (memchr(buffer_text(out), '\n', out->length))
		return;
	for (size_t i = 0; i < out->length; i++)
		if (out->data[i] == '\r')
			out->data[i] = '\n';
}
