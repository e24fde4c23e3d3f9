/* Any bytes, as strings of formats that take only UTF-8.  Each appends the quotes too. */
#ifndef COMMON_QUOTE_H
#define COMMON_QUOTE_H

#include "common/buffer.h"

/* A JSON string.  A byte that is not part of valid UTF-8 becomes U+FFFD; returns false if any did.
 */
bool quote_json(struct buffer *out, const char *bytes, size_t length);

/* Two lower-case digits for each byte. */
void quote_hex(struct buffer *out, const char *bytes, size_t length);

/* See stp_format_label(). */
void quote_label(struct buffer *out, const char *text);

#endif
