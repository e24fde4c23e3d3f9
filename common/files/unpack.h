/* The compressions that kernels and their modules come in. */
#ifndef COMMON_FILES_UNPACK_H
#define COMMON_FILES_UNPACK_H

#include "common/base/buffer.h"

/* Whether the data starts as gzip, xz, zstd or legacy LZ4 does. */
bool is_packed(const void *data, size_t size);

/* Appends the first stream to `out`; false if it is damaged or cut short. */
bool unpack(const void *data, size_t size, struct buffer *out);

#endif
