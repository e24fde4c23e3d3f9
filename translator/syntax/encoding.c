/* A file's bytes to a source.  Other than UTF-16, they are taken as they are, so that a string in
 * any ASCII-based encoding prints the bytes that it was written with. */
#include "translator/syntax/syntax.h"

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
	for (size_t i = 0; i < length && out->length <= SYNTAX_MOST_BYTES; i += 2) {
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

/* With no byte-order mark, a script shows its order by starting with two ASCII characters. */
static bool is_utf16(const char *bytes, size_t length, bool big_endian)
{
	if (length >= 2 && unit_at(bytes, big_endian) == 0xfeff)
		return true;
	return length >= 4 && unit_at(bytes, big_endian) - 1 < 0x7f &&
	       unit_at(bytes + 2, big_endian) - 1 < 0x7f;
}

/* Where lines end in a carriage return alone, the first comment would swallow the rest. */
static const char *mend_line_ends(struct arena *arena, const char *bytes, size_t length)
{
	char *text = arena_strndup(arena, bytes, length);

	for (size_t i = 0; i < length; i++)
		if (text[i] == '\r')
			text[i] = '\n';
	return text;
}

struct source *syntax_source(struct syntax_env *env, const char *name, const char *bytes,
			     size_t length, enum source_origin origin)
{
	AUTO_BUFFER struct buffer converted = { 0 };
	bool big_endian = is_utf16(bytes, length, true);

	if (big_endian || is_utf16(bytes, length, false)) {
		convert_utf16(&converted, bytes, length, big_endian);
		bytes = buffer_text(&converted);
		length = converted.length;
	} else if (length >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3)) {
		bytes += 3;
		length -= 3;
	}
	if (length > SYNTAX_MOST_BYTES)
		length = SYNTAX_MOST_BYTES + 1;
	if (length && !memchr(bytes, '\n', length) && memchr(bytes, '\r', length))
		bytes = mend_line_ends(env->arena, bytes, length);
	return source_new(env->arena, name, bytes, length, origin);
}
