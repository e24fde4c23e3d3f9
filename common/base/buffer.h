/* Bytes that grow at the end, on the heap. */
#ifndef COMMON_BASE_BUFFER_H
#define COMMON_BASE_BUFFER_H

#include "common/base/base.h"

/* A zeroed struct is an empty buffer.  Once anything is added, a NUL follows the data. */
struct buffer {
	char *data;
	size_t length, room;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

void buffer_add(struct buffer *buffer, const void *data, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Makes room for `extra` more bytes and a NUL, and returns where they go. */
char *buffer_reserve(struct buffer *buffer, size_t extra);

const char *buffer_text(const struct buffer *buffer); /* never NULL */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
