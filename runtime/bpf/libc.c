/* The functions of the C library that the runtime uses, or that the compiler calls. */
#include "bpf/library.h"
#include "format/sink.h"
#include "stp_string.h"

#define PIECE (STP_BPF_GUARD / 2)
#define FEW_BYTES 16 /* a helper's call costs as much as copying these */

/* The helper copies from the start to the end, a word at a time. */
void *memcpy(void *to, const void *from, size_t size)
{
	if (size <= FEW_BYTES) {
		for (size_t at = 0; at < size; at++)
			((char *)to)[at] = ((const char *)from)[at];
		return to;
	}
	for (size_t at = 0; at < size; at += PIECE)
		bpf_copy((char *)to + at, min_t(u64, size - at, PIECE), (const char *)from + at);
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if ((u64)to - (u64)from >= size)
		return memcpy(to, from, size);
	while (to != from && size--)
		((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	u64 word = (u8)byte * 0x0101010101010101ULL;
	char *at = to;

	for (; size >= 4 * sizeof(word); size -= 4 * sizeof(word), at += 4 * sizeof(word))
		((stp_word *)at)[0] = ((stp_word *)at)[1] = ((stp_word *)at)[2] =
			((stp_word *)at)[3] = word;
	while (size--)
		*at++ = (char)byte;
	return to;
}

size_t strlen(const char *text)
{
	return stp_string_length(text);
}

int strcmp(const char *a, const char *b)
{
	return stp_string_compare(a, b);
}

char *strchr(const char *text, int byte)
{
	for (; *text != (char)byte; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

/* Writes backwards from `end`, and returns the start. */
static char *number_text(char *end, u64 number, char conversion)
{
	bool is_negative = conversion == 'd' && (s64)number < 0;
	u64 base = conversion == 'x' ? 16 : 10;

	number = is_negative ? -number : number;
	*--end = '\0';
	do
		*--end = "0123456789abcdef"[number % base];
	while (number /= base);
	if (is_negative)
		*--end = '-';
	return end;
}

/* Every program has this for its errors, and stp_format() would take long to verify. */
int vsnprintf(char *to, size_t size, const char *format, va_list args)
{
	struct stp_sink sink = { .data = to, .room = size - 1 };

	for (; *format; format++) {
		char room[24];
		bool is_long = false;
		const char *text;

		if (*format != '%' || *++format == '%') {
			sink_byte(&sink, *format);
			continue;
		}
		for (; *format == 'l'; format++)
			is_long = true;
		if (*format == 's')
			text = va_arg(args, const char *);
		else
			text = number_text(room + sizeof(room),
					   is_long	    ? va_arg(args, u64)
					   : *format == 'd' ? (u64)va_arg(args, s32)
							    : va_arg(args, u32),
					   *format);
		sink_text(&sink, text);
	}
	sink_finish(&sink);
	return (int)sink.length;
}

int snprintf(char *to, size_t size, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(to, size, format, args);
	va_end(args);
	return length;
}
