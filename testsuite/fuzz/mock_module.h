/* A module with no kernel: it fills two CPUs' buffers as an input says, and the loader's own reader
 * takes the records from there to a sink.
 *
 * An input is lines of a manifest, a NUL, a byte of options for the target, and then steps.  A step
 * is three bytes, and a payload of the third's length:
 *
 *   first   bit 0: the CPU.  1: the clock stands still.  2: it is a handler's next record.
 *           3: the reader gets a turn after it.  All of 4 to 7: the payload goes in with no header
 *   second  the kind: 0 to 15 as they are, from 16 a format, and from 128 an event */
#ifndef TESTSUITE_FUZZ_MOCK_MODULE_H
#define TESTSUITE_FUZZ_MOCK_MODULE_H

#include "loader/records/sink.h"

struct mock_input {
	const char *manifest;
	uint8_t options;
	const uint8_t *steps, *end;
};

/* False if the data is too short to be one. */
bool mock_input_read(struct mock_input *input, const uint8_t *data, size_t size);

/* Takes a sink from open() to close().  `entries` are further lines of the manifest.  Unless a step
 * damaged a buffer, every record must have come, and in the order of time. */
void mock_run(const struct mock_input *input, const char *entries, struct record_sink *sink);

#endif
