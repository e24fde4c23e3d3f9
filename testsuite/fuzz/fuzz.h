/* Each C file here is a libFuzzer target, which `run` builds and runs. */
#ifndef TESTSUITE_FUZZ_H
#define TESTSUITE_FUZZ_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
