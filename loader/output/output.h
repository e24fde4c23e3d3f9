/* Where a run's text goes: standard output, a file, or a series of files.
 *
 * Writing may block, except after the user has asked the run to end.  Then text that finds no taker
 * waits in memory, so that end probes can finish and the module can be unloaded. */
#ifndef LOADER_OUTPUT_OUTPUT_H
#define LOADER_OUTPUT_OUTPUT_H

#include "loader/output/rotation.h"
#include "loader/session/session.h"

/* Text is worth writing once this much is pending. */
#define OUTPUT_CHUNK 65536

struct output_options {
	bool shows_times;    /* of rows */
	const char *path;    /* a strftime() format; NULL for standard output */
	uint64_t file_size;  /* if not 0, files are PATH.0, PATH.1 and so on, of up to this size */
	uint32_t file_count; /* if not 0, only this many of them are kept */
	int standard_fd;     /* where standard output has been moved to, or 0 */
};

struct output {
	struct buffer pending; /* add text here */

	struct output_options options;
	struct session *session;
	int fd, claim, series_claim;
	char *name;
	struct rotation rotation;
	pthread_mutex_t begin_lock;
	_Atomic bool has_begun;
	uint64_t serial, written, lost;
	bool stalled, broken;
	bool is_in_line; /* what has been written does not end with a newline */
};

/* Claims the file, and checks that it can be written.  What it holds stays until there is text to
 * write or output_begin() is called, so that a start that fails loses nothing. */
bool output_open(struct output *output, const struct output_options *options,
		 struct session *session);

/* Any thread may call this one. */
void output_begin(struct output *output);

/* These write all that is pending, or all its whole lines.  A failure ends the run. */
void output_flush(struct output *output);
void output_flush_lines(struct output *output);

/* Adds text as a line of its own, and writes it. */
void output_add_line(struct output *output, const char *text);

/* Goes on in the next file of a series, or in the same file opened again. */
void output_switch(struct output *output);

/* Returns false if any text was lost, having said so. */
bool output_close(struct output *output);

#endif
