/* Writing protocol buffers. */
#ifndef TOOLS_RECORD_PROTOBUF_H
#define TOOLS_RECORD_PROTOBUF_H

#include "common/buffer.h"

void proto_number(struct buffer *out, uint32_t field, uint64_t value);
void proto_fixed64(struct buffer *out, uint32_t field, uint64_t bits);
void proto_string(struct buffer *out, uint32_t field, const char *text);

/* What is written between these two is a message within another. */
size_t proto_open(struct buffer *out, uint32_t field);
void proto_close(struct buffer *out, size_t start);

#endif
