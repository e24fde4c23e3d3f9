/* Any bytes, as text for a terminal or for a format that takes only UTF-8. */
#ifndef COMMON_TEXT_QUOTE_H
#define COMMON_TEXT_QUOTE_H

#include "common/base/buffer.h"
#include "runtime/include/stp_marks.h"

/* Whether they are valid UTF-8 with no C0 or C1 control and no DEL. */
bool quote_is_harmless(const char *bytes, size_t length);

/* Appends them, with C escapes for those that are traced and not harmless. */
void quote_traced(struct buffer *out, const char *bytes, size_t length, struct stp_marks marks);

/* Escapes what the buffer has from `start` on, all of which is traced. */
void quote_traced_end(struct buffer *text, size_t start);

/* The rest append quotes too. */

/* A JSON string.  A byte that is not part of valid UTF-8 becomes U+FFFD; returns false if any did.
 */
bool quote_json(struct buffer *out, const char *bytes, size_t length);

/* Two lower-case digits for each byte. */
void quote_hex(struct buffer *out, const char *bytes, size_t length);

/* See stp_format_label(). */
void quote_label(struct buffer *out, const char *text);

#endif
