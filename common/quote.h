/* Any bytes, as strings of formats that take only UTF-8.  Each appends the quotes too. */
#ifndef COMMON_QUOTE_H
#define COMMON_QUOTE_H

#include "common/buffer.h"

/* A JSON string.  A byte that is not part of valid UTF-8 becomes U+FFFD; returns false if any did.
 */
bool quote_json(struct buffer *out, const char *bytes, size_t length);

/* Two lower-case digits for each byte. */
void quote_hex(struct buffer *out, const char *bytes, size_t length);

/* A Prometheus label value.  Such bytes, and control bytes but for tab and newline, become the four
 * characters \xNN.  So does a backslash that would look like that, so no two values become one. */
void quote_label(struct buffer *out, const char *text);

#endif
