/* The functions of the C library that the runtime uses, or that the compiler calls. */
#include "bpf/library.h"
#include "format/sink.h"
#include "stp_string.h"

#define PIECE (STP_BPF_GUARD / 2)

typedef u32 __attribute__((__may_alias__, __aligned__(1))) half_word;

/* A turn of a loop costs as much as thirty loads and stores, so short copies have none. */
#define COPY_ENDS(type, to, from, size)                                                            \
	do {                                                                                       \
		type first = *(const type *)(from);                                                \
		type last = *(const type *)((const char *)(from) + (size) - sizeof(type));         \
                                                                                                   \
		*(type *)(to) = first;                                                             \
		*(type *)((char *)(to) + (size) - sizeof(type)) = last;                            \
	} while (0)

/* The helper copies from the start to the end, a word at a time. */
void *memcpy(void *to, const void *from, size_t size)
{
	if (size > 2 * sizeof(stp_word)) {
		for (size_t at = 0; at < size; at += PIECE)
			bpf_copy((char *)to + at, min_t(u64, size - at, PIECE),
				 (const char *)from + at);
	} else if (size >= sizeof(stp_word)) {
		COPY_ENDS(stp_word, to, from, size);
	} else if (size >= sizeof(half_word)) {
		COPY_ENDS(half_word, to, from, size);
	} else if (size) {
		char middle = ((const char *)from)[size / 2];

		COPY_ENDS(char, to, from, size);
		((char *)to)[size / 2] = middle;
	}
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

STP_INLINE char *fill_words(char *at, u64 word, u32 count)
{
#pragma unroll
	for (u32 i = 0; i < count; i++)
		((stp_word *)at)[i] = word;
	return at + count * sizeof(word);
}

void *memset(void *to, int byte, size_t size)
{
	u64 word = (u8)byte * 0x0101010101010101ULL;
	char *at = to;

	if (size < sizeof(word)) {
		while (size--)
			*at++ = (char)byte;
		return to;
	}
	for (; size >= 8 * sizeof(word); size -= 8 * sizeof(word), at += 8 * sizeof(word))
		fill_words(fill_words(at, word, 4), word, 4);
	at = size & 4 * sizeof(word) ? fill_words(at, word, 4) : at;
	at = size & 2 * sizeof(word) ? fill_words(at, word, 2) : at;
	at = size & sizeof(word) ? fill_words(at, word, 1) : at;
	fill_words(at + size % sizeof(word) - sizeof(word), word, 1);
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
