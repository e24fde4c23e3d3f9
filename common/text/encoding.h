/* Text as editors and other systems save it. */
#ifndef COMMON_TEXT_ENCODING_H
#define COMMON_TEXT_ENCODING_H

#include "common/base/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* in UTF-8 */

/* Fills an empty buffer.  UTF-16 becomes UTF-8, and a byte-order mark is dropped.  Other bytes are
 * taken as they are, so that a string in any ASCII-based encoding keeps those that it was written
 * with.  Each line then ends with a newline, which a carriage return may precede. */
void text_decode(struct buffer *out, const char *bytes, size_t length);

#endif
