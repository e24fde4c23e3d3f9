/* Turning the payloads of printing records into text. */
#ifndef LOADER_RECORDS_RENDER_H
#define LOADER_RECORDS_RENDER_H

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "stp_marks.h"

/* A printf format, read once for all its records.  NULL if it is not valid.  `origins` is as in
 * the manifest, and `escapes` asks for traced text to be escaped. */
const struct render_format *render_prepare(struct arena *arena, const char *format,
					   const char *origins, bool escapes);

/* How much of a payload is the arguments, and not their marks. */
size_t render_arguments_size(const struct render_format *format, const char *payload, size_t size);

/* Appends a message with its traced text escaped, and without its last newline.  It has `size`
 * bytes, which include its NUL and any origin; with none it has the `usual` one. */
void render_message(struct buffer *out, const char *message, size_t size, enum stp_origin usual);

/* These append to `out`, with no NUL after, and return false if the payload is damaged. */
bool render_printf(struct buffer *out, const struct render_format *format, const char *payload,
		   size_t size);
bool render_text(struct buffer *out, const char *payload, size_t size, bool escapes);
bool render_histogram(struct buffer *out, const char *payload, size_t size);

#endif
