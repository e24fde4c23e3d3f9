/* The reader: a thread that merges the CPUs' buffers into one stream of records. */
#ifndef LOADER_SESSION_STREAM_H
#define LOADER_SESSION_STREAM_H

#include "loader/session/session.h"

/* Starts reading into the session's sink.  NULL on failure, having said why.
 * `tails` comes from the back end's resume(), or is NULL for a new run. */
struct stream *stream_open(struct session *session, const struct stp_exchange *tails);

/* Waits, though not for long, until the sink has shown all that has been written so far. */
void stream_catch_up(struct stream *stream);

/* Has the reader go round once more, if there is one.  Any thread may call it. */
void stream_wake(struct session *session);

/* Waits for the last record of a finished run, and frees the stream.  Returns how many records
 * the sink was given, gaps aside. */
uint64_t stream_close(struct stream *stream);

/* The same for a run that goes on: what has not been read by now stays in the buffers. */
uint64_t stream_leave(struct stream *stream);

#endif
