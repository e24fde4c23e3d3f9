/* The reader: a thread that merges the CPUs' buffers into one stream of records. */
#ifndef LOADER_STREAM_H
#define LOADER_STREAM_H

#include "loader/session.h"

/* Starts reading into the session's sink.  NULL on failure, having said why. */
struct stream *stream_open(struct session *session);

/* Waits, though not for long, until the sink has shown all that has been written so far. */
void stream_catch_up(struct stream *stream);

/* Has the reader go round once more, if there is one.  Any thread may call it. */
void stream_wake(const struct session *session);

/* Waits for the last record of a finished run, and frees the stream.  Returns how many records
 * the sink was given, gaps aside. */
uint64_t stream_close(struct stream *stream);

#endif
