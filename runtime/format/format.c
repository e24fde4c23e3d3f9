/* printf as SystemTap does it, which differs from C in many corners. */
#include "sink.h"

#define MOST_WIDTH 8192 /* of a field, and of a number's precision */
#define MOST_DIGITS 22	/* of a 64-bit number in octal */

static int is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static int is_among(char c, const char *set)
{
	for (; *set; set++)
		if (*set == c)
			return 1;
	return 0;
}

static const char *read_amount(const char *at, s32 *amount)
{
	if (*at == '*') {
		*amount = STP_FORMAT_ARGUMENT;
		return at + 1;
	}
	if (!is_digit(*at))
		return at;
	for (*amount = 0; is_digit(*at); at++)
		if (*amount < 100000000)
			*amount = *amount * 10 + (*at - '0');
	return at;
}

static const char *explain(char found)
{
	if (!found)
		return "the format ends inside a conversion; write '%%' for a percent sign";
	if (is_among(found, "lhzjtqL"))
		return "numbers are always 64 bits wide, so drop the size: write '%d', '%u' or "
		       "'%x'";
	if (is_among(found, "feEgG"))
		return "there is no floating point; print a scaled number with '%d.%03d', or use "
		       "fp_to_string()";
	if (is_among(found, "+- #"))
		return "a conversion takes only one of the flags '0', '+', '-', ' ' and '#', "
		       "directly after the '%'";
	return "unknown conversion; use one of 'diuoxXpscbmM', or write '%%' for a percent sign";
}

/* `at` is just past the percent sign. */
static const char *read_conversion(const char *at, struct stp_piece *piece)
{
	piece->flag = 0;
	piece->width = piece->precision = STP_FORMAT_ABSENT;
	piece->error = STP_NULL;
	if (*at == '0' || *at == '+' || *at == '-' || *at == ' ' || *at == '#')
		piece->flag = *at++;
	at = read_amount(at, &piece->width);
	if (*at == '.')
		at = read_amount(at + 1, &piece->precision);
	if (*at == 'l')
		at++;
	piece->conversion = *at;
	if (!is_among(*at, "dsxuipcoXbmM")) {
		piece->conversion = 0;
		piece->error = explain(*at);
	}
	return *at ? at + 1 : at;
}

const char *stp_format_next(const char *format, struct stp_piece *piece)
{
	const char *end = format;

	if (!*format)
		return STP_NULL;
	*piece = (struct stp_piece){ .text = format,
				     .width = STP_FORMAT_ABSENT,
				     .precision = STP_FORMAT_ABSENT };
	if (format[0] == '%' && format[1] == '%') {
		piece->length = 1;
		return format + 2;
	}
	if (*format == '%')
		end = read_conversion(format + 1, piece);
	else
		while (*end && *end != '%')
			end++;
	piece->length = end - format;
	return end;
}

s64 stp_format_memory_length(s64 precision)
{
	if (precision < 1)
		return 1;
	return precision < STP_FORMAT_MOST_MEMORY ? precision : STP_FORMAT_MOST_MEMORY;
}

u32 stp_format_escape(char *out, u8 byte)
{
	out[0] = '\\';
	if (byte >= '\a' && byte <= '\r') {
		out[1] = "abtnvfr"[byte - '\a'];
		return 2;
	}
	if (byte == '\\') {
		out[1] = '\\';
		return 2;
	}
	if (byte >= ' ' && byte <= '~') {
		out[0] = (char)byte;
		return 1;
	}
	out[1] = (char)('0' + (byte >> 6));
	out[2] = (char)('0' + (byte >> 3 & 7));
	out[3] = (char)('0' + (byte & 7));
	return 4;
}

/* These two write backwards from `end`, and return the first digit. */
STP_INLINE char *decimal_digits(char *end, u64 value)
{
	do {
		*--end = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	return end;
}

static char *binary_digits(char *end, u64 value, u32 bits, const char *alphabet)
{
	do {
		*--end = alphabet[value & ((1U << bits) - 1)];
		value >>= bits;
	} while (value);
	return end;
}

static void pad_before(struct stp_sink *sink, const struct stp_piece *piece, s64 length, char fill)
{
	if (piece->flag != '-')
		sink_repeat(sink, fill, piece->width - length);
}

static void pad_after(struct stp_sink *sink, const struct stp_piece *piece, s64 length, char fill)
{
	if (piece->flag == '-')
		sink_repeat(sink, fill, piece->width - length);
}

static void put_number(struct stp_sink *sink, const struct stp_piece *piece, s64 value)
{
	char digits[MOST_DIGITS], *end = digits + sizeof(digits), *first;
	const char *prefix = "";
	s64 length, zeros;

	switch (piece->conversion) {
	case 'u':
		first = decimal_digits(end, value);
		break;
	case 'o':
		first = binary_digits(end, value, 3, "01234567");
		prefix = piece->flag == '#' ? "0" : "";
		break;
	case 'x':
	case 'p':
		first = binary_digits(end, value, 4, "0123456789abcdef");
		prefix = piece->flag == '#' || piece->conversion == 'p' ? "0x" : "";
		break;
	case 'X':
		first = binary_digits(end, value, 4, "0123456789ABCDEF");
		prefix = piece->flag == '#' ? "0X" : "";
		break;
	default:
		first = decimal_digits(end, value < 0 ? -(u64)value : (u64)value);
		prefix = value < 0 ? "-" : piece->flag == '+' ? "+" : piece->flag == ' ' ? " " : "";
	}
	zeros = piece->precision > end - first ? piece->precision - (end - first) : 0;
	length = (!prefix[0] ? 0 : !prefix[1] ? 1 : 2) + zeros + (end - first);
	if (piece->flag != '0')
		pad_before(sink, piece, length, ' ');
	else if (piece->width > length)
		zeros += piece->width - length;
	sink_text(sink, prefix);
	sink_repeat(sink, '0', zeros);
	sink_bytes(sink, first, end - first);
	pad_after(sink, piece, length, ' ');
}

/* %s, %m and %M.  For binary output, the flag 0 adds a NUL. */
static void put_text(struct stp_sink *sink, const struct stp_piece *piece, const char *text)
{
	s64 count = 0, length;

	if (piece->conversion != 's')
		count = stp_format_memory_length(piece->precision);
	else
		while (count != piece->precision && text[count])
			count++;
	length = piece->conversion == 'M' ? 2 * count : count;
	pad_before(sink, piece, length, ' ');
	if (piece->conversion != 'M')
		sink_bytes(sink, text, count);
	else
		for (s64 i = 0; i < length; i++)
			sink_byte(sink,
				  "0123456789abcdef"[(u8)text[i / 2] >> (i % 2 ? 0 : 4) & 15]);
	pad_after(sink, piece, length, ' ');
	if (piece->flag == '0')
		sink_byte(sink, '\0');
}

static void put_character(struct stp_sink *sink, const struct stp_piece *piece, u8 byte)
{
	char text[STP_FORMAT_MOST_ESCAPE] = { (char)byte };
	u32 length = 1;

	if (piece->flag == '#' && byte == '\'') {
		text[0] = '\\';
		text[length++] = '\'';
	} else if (piece->flag == '#') {
		length = stp_format_escape(text, byte);
	}
	pad_before(sink, piece, length, ' ');
	sink_bytes(sink, text, length);
	pad_after(sink, piece, length, ' ');
}

/* The bytes of the number, in the machine's own order. */
static void put_binary(struct stp_sink *sink, const struct stp_piece *piece, s64 value)
{
	s64 size = piece->precision == STP_FORMAT_ABSENT ? piece->width : piece->precision;
	const char *bytes = (const char *)&value;

	if (size != 1 && size != 2 && size != 4)
		size = sizeof(value);
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		bytes += sizeof(value) - size;
	pad_before(sink, piece, size, '\0');
	sink_bytes(sink, bytes, size);
	pad_after(sink, piece, size, '\0');
}

static s32 clamp_amount(s64 amount, s32 most)
{
	return amount < 0 ? 0 : amount > most ? most : (s32)amount;
}

const union stp_value *stp_format_conversion(struct stp_sink *sink, struct stp_piece *piece,
					     const union stp_value *args)
{
	if (piece->width == STP_FORMAT_ARGUMENT)
		piece->width = clamp_amount(args++->number, MOST_WIDTH);
	if (piece->precision == STP_FORMAT_ARGUMENT)
		piece->precision = clamp_amount(args++->number, 1 << 30);
	if (piece->width > MOST_WIDTH)
		piece->width = MOST_WIDTH;
	switch (piece->conversion) {
	case 's':
	case 'm':
	case 'M':
		put_text(sink, piece, args->text);
		break;
	case 'c':
		put_character(sink, piece, (u8)args->number);
		break;
	case 'b':
		put_binary(sink, piece, args->number);
		break;
	default:
		if (piece->precision > MOST_WIDTH)
			piece->precision = MOST_WIDTH;
		put_number(sink, piece, args->number);
	}
	return args + 1;
}

void stp_format(struct stp_sink *sink, const char *format, const union stp_value *args)
{
	/* Plain text, %s and %d go through a copy that the compiler can keep in registers. */
	struct stp_sink near = *sink;
	char c;

	while ((c = *format++)) {
		if (c != '%') {
			sink_byte(&near, c);
		} else if (*format == 's') {
			sink_text(&near, args++->text);
			format++;
		} else if (*format == 'd' && args->number >= 0) {
			char digits[MOST_DIGITS];

			digits[MOST_DIGITS - 1] = '\0';
			sink_text(&near, decimal_digits(digits + MOST_DIGITS - 1, args++->number));
			format++;
		} else if (*format == '%') {
			sink_byte(&near, *format++);
		} else {
			struct stp_piece piece;

			format = read_conversion(format, &piece);
			sink->length = near.length;
			if (!piece.error)
				args = stp_format_conversion(sink, &piece, args);
			near.length = sink->length;
		}
	}
	sink->length = near.length;
}

const char *stp_format_string(char *out, u32 size, const char *format, const union stp_value *args)
{
	struct stp_sink sink = { .room = size - 1 };

	sink.data = out;
	stp_format(&sink, format, args);
	return sink_finish(&sink);
}
