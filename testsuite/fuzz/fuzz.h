/* Each C file here is a libFuzzer target, which `run` builds and runs. */
#ifndef TESTSUITE_FUZZ_H
#define TESTSUITE_FUZZ_H

#include "common/base/base.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input with a NUL after it, on the heap. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	return memcpy(xcalloc(1, size + 1), data, size);
}

#endif
