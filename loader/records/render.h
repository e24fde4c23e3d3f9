/* Turning the payloads of printing records into text. */
#ifndef LOADER_RECORDS_RENDER_H
#define LOADER_RECORDS_RENDER_H

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "loader/records/sink.h"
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

/* Whether a format has only bare %d and %s, with little text between. */
bool render_is_bare(const struct render_format *format);

/* Appends the records at the start of a span, while their formats are among these bare ones, which
 * may be NULL, and `out` has the room. */
void render_span(struct buffer *out, const struct render_format *const *formats, uint32_t count,
		 struct record_span *span);

#endif
