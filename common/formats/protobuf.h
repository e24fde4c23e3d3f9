/* Writing protocol buffers. */
#ifndef COMMON_FORMATS_PROTOBUF_H
#define COMMON_FORMATS_PROTOBUF_H

#include "common/base/buffer.h"

void proto_number(struct buffer *out, uint32_t field, uint64_t value);
void proto_fixed64(struct buffer *out, uint32_t field, uint64_t bits);
void proto_string(struct buffer *out, uint32_t field, const char *text);

/* What is written between these two is a message within another. */
size_t proto_open(struct buffer *out, uint32_t field);
void proto_close(struct buffer *out, size_t start);

/* One number of a packed field, which is opened and closed as a message is. */
void proto_varint(struct buffer *out, uint64_t value);

#endif
