/* Strings in the probed code's memory.  Context: any, NMI included. */
#include "data/result.h"
#include "functions/loads.h"
#include "stp_operations.h"
#include "stp_values.h"

/* The size of a buffer for at most `most` characters. */
static s64 size_for(s64 most)
{
	s64 size = stp_module.limits.string_size;

	return most < 0 ? 1 : most < size ? most + 1 : size;
}

/* Returns 0 if it cannot be read. */
static int read_string(char *out, s64 address, s64 most, int user)
{
	s64 size = size_for(most), length = stp_try_read_string(out, size, address, user);
	char next;

	if (stp_unlikely(length == size - 1 && length < most) &&
	    (!stp_try_read(&next, address + length, 1, user) || next))
		stp_count_cut();
	return length >= 0;
}

static noinline const char *read_or_fail(struct stp_context *c, char *out, s64 address, s64 most,
					 int user)
{
	if (!read_string(out, address, most, user))
		stp_read_fault(c, address, user);
	return out;
}

/* Most of the kernel's names end within two words.  Returns 0 for any other. */
STP_INLINE int read_short_name(char *out, u64 address)
{
	u64 word = stp_peek_word(address);

	if (!word || stp_module.limits.string_size < 2 * sizeof(word))
		return 0;
	__builtin_memcpy(out, &word, sizeof(word));
	if (stp_word_ends(word))
		return 1;
	word = stp_peek_word(address + sizeof(word));
	__builtin_memcpy(out + sizeof(word), &word, sizeof(word));
	return stp_word_ends(word) && address % STP_LEAST_PAGE <= STP_LEAST_PAGE - 2 * sizeof(word);
}

STP_OPERATION(const char *, stp_read_string, struct stp_context *c, char *out, s64 address,
	      s64 most, s64 user)
{
	if (!user && most >= 2 * (s64)sizeof(u64) - 1 && read_short_name(out, address))
		return out;
	return read_or_fail(c, out, address, most, user);
}

STP_OPERATION(const char *, stp_read_string_or, struct stp_context *c, char *out, s64 address,
	      s64 most, s64 user, const char *otherwise, const char *origins)
{
	int is_marked = origins[0] == STP_MARKED;

	if (read_string(out, address, most, user))
		return is_marked ? stp_marked_copy(out, out, STP_TRACED) : out;
	return is_marked ? stp_marked_copy(out, otherwise, origins[4])
			 : result_text(out, otherwise);
}

STP_OPERATION(const char *, stp_kernel_string, struct stp_context *c, char *out, s64 address)
{
	if (read_short_name(out, address))
		return out;
	return read_or_fail(c, out, address, stp_module.limits.string_size, 0);
}

STP_OPERATION(const char *, stp_user_string, struct stp_context *c, char *out, s64 address)
{
	return read_or_fail(c, out, address, stp_module.limits.string_size, 1);
}

#define WINDOW 32

/* Reads a little ahead, but never into a page that was not asked for. */
struct reader {
	s64 address;
	int user;
	u32 next, count;
	u8 window[WINDOW];
};

static int next_byte(struct reader *r)
{
	if (r->next == r->count) {
		r->address += r->count;
		r->next = 0;
		r->count = WINDOW - (r->address & (WINDOW - 1));
		if (!stp_try_read(r->window, r->address, r->count, r->user))
			return -1;
	}
	return r->window[r->next++];
}

/* A little-endian unit of `width` bytes, or -1. */
static s64 next_unit(struct reader *r, s64 width)
{
	s64 unit = 0;

	for (s64 i = 0; i < width; i++) {
		s64 byte = next_byte(r);

		if (byte < 0)
			return -1;
		unit |= byte << (8 * i);
	}
	return unit;
}

#define BAD_ADDRESS (-1)
#define BAD_ENCODING (-2)

/* A byte if width is 1; else a code point from UTF-16 or UTF-32. */
static s64 next_character(struct reader *r, s64 width)
{
	s64 first = next_unit(r, width), second;

	if (width == 2 && first >= 0xd800 && first < 0xdc00) {
		second = next_unit(r, width);
		if (second >= 0xdc00 && second < 0xe000)
			return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
		return second < 0 ? BAD_ADDRESS : BAD_ENCODING;
	}
	return (first >= 0xd800 && first < 0xe000) || first > 0x10ffff ? BAD_ENCODING : first;
}

static u32 encode_utf8(char *out, u32 point)
{
	u32 length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;

	for (u32 i = length - 1; i > 0; i--, point >>= 6)
		out[i] = 0x80 | (point & 0x3f);
	out[0] = length == 1 ? point : (0xff00 >> length) | point;
	return length;
}

STP_OPERATION(const char *, stp_read_wide_string, struct stp_context *c, char *out, s64 address,
	      s64 width, s64 user)
{
	struct reader r = { .address = address, .user = user };
	s64 length = 0, point;

	while ((point = next_character(&r, width)) > 0) {
		char bytes[4];
		u32 count = encode_utf8(bytes, point);

		if (length + count >= stp_module.limits.string_size) {
			stp_count_cut();
			break;
		}
		for (u32 i = 0; i < count; i++)
			out[length++] = bytes[i];
	}
	out[length] = '\0';
	if (point == BAD_ADDRESS)
		stp_read_fault(c, address, user);
	if (point == BAD_ENCODING)
		stp_fail(c, "the string at 0x%llx is not valid UTF-%lld", address, 8 * width);
	return out;
}

#define MOST_ESCAPE 10

static u32 escape(char *out, u32 character, s64 width)
{
	u32 digits = character > 0xffff ? 8 : 4;

	if (character == '"' || character == '\0') {
		out[0] = '\\';
		out[1] = character ? '"' : '0';
		return 2;
	}
	if (width == 1 || character < 0x80)
		return stp_format_escape(out, character);
	out[0] = '\\';
	out[1] = digits == 8 ? 'U' : 'u';
	for (u32 i = 0; i < digits; i++)
		out[2 + i] = "0123456789ABCDEF"[character >> 4 * (digits - 1 - i) & 15];
	return 2 + digits;
}

struct quoting {
	s64 most_read, most_shown; /* characters, and bytes with the quotes and the dots */
	s64 width;
	int user, past_nul;
};

/* Three dots follow the closing quote if the text did not fit.  Returns 0 if it cannot be read. */
static int quote(char *out, s64 address, const struct quoting *q)
{
	s64 room = size_for(q->most_shown) - sizeof("\"\"..."), length = 1;
	struct reader r = { .address = address, .user = q->user };
	const char *ending = "\"";

	out[0] = '"';
	for (s64 read = 0; read < q->most_read; read++) {
		s64 character = next_character(&r, q->width);
		char text[MOST_ESCAPE];
		u32 count;

		if (character < 0)
			return 0;
		if (!character && !q->past_nul)
			break;
		count = escape(text, character, q->width);
		if (length - 1 + count > room) {
			if (q->most_shown >= stp_module.limits.string_size)
				stp_count_cut();
			ending = "\"...";
			break;
		}
		for (u32 i = 0; i < count; i++)
			out[length++] = text[i];
	}
	do
		out[length++] = *ending;
	while (*ending++);
	return 1;
}

static const char *quote_or_address(char *out, s64 address, const struct quoting *q)
{
	union stp_value value = { .number = address };

	if (quote(out, address, q))
		return out;
	return stp_string_format(out, "0x%x", &value);
}

/* A `user` of 2 lets the address choose between the two memories. */
STP_OPERATION(const char *, stp_quote_string, struct stp_context *c, char *out, s64 address,
	      s64 most_read, s64 most_shown, s64 width, s64 user)
{
	if (user == 2)
		user = address >= 0;
	return quote_or_address(out, address,
				&(struct quoting){ most_read, most_shown, width, user, 0 });
}

STP_OPERATION(const char *, stp_quote_buffer, struct stp_context *c, char *out, s64 address,
	      s64 length, s64 most_shown, s64 user)
{
	return quote_or_address(out, address, &(struct quoting){ length, most_shown, 1, user, 1 });
}

STP_OPERATION(const char *, stp_quote_buffer_error, struct stp_context *c, char *out, s64 address,
	      s64 length, s64 most_shown, s64 user)
{
	if (!quote(out, address, &(struct quoting){ length, most_shown, 1, user, 1 })) {
		out[0] = '\0';
		stp_read_fault(c, address, user);
	}
	return out;
}
