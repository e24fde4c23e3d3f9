/* Turning the payloads of printing records into text. */
#ifndef LOADER_RENDER_H
#define LOADER_RENDER_H

#include "common/arena.h"
#include "common/buffer.h"

/* A printf format, read once for all its records.  NULL if it is not valid. */
const struct render_format *render_prepare(struct arena *arena, const char *format);

/* These append to `out`, with no NUL after, and return false if the payload is damaged. */
bool render_printf(struct buffer *out, const struct render_format *format, const char *payload,
		   size_t size);
bool render_text(struct buffer *out, const char *payload, size_t size);
bool render_histogram(struct buffer *out, const char *payload, size_t size);

#endif
