/* What turns events into the files of one trace. */
#ifndef COMMANDS_RECORD_WRITER_H
#define COMMANDS_RECORD_WRITER_H

#include "commands/record/schema.h"

/* It outlives the writers that are given it. */
struct writer_options {
	const struct schema *schema;
	uint32_t cpu_count;  /* those below this have a stream even if nothing happens on them */
	uint64_t file_size;  /* if not 0, no file grows past this */
	uint32_t file_count; /* if not 0, only this many files of a stream are kept */
};

/* Events come in the order of their times.  After a write has failed, the writer has said why and
 * set `failed`; what it wrote before stays whole, and it writes no more. */
struct writer {
	void (*event)(struct writer *writer, const struct event *event);
	void (*gap)(struct writer *writer, uint32_t cpu, uint64_t time, uint64_t count);
	void (*flush)(struct writer *writer);
	void (*rotate)(struct writer *writer); /* goes on in new files */
	void (*free)(struct writer *writer);   /* after a last flush() */

	bool failed;
	uint64_t events, bytes; /* that have reached a file */
	uint32_t files_removed;
};

/* Starts a trace in a folder that exists.  `start` is no later than the first event. */
typedef struct writer *writer_opener(const struct writer_options *options, const char *folder,
				     uint64_t start);
writer_opener ctf_open, perfetto_open;

/* One stream's files: PREFIX, a number from 0, and SUFFIX. */
struct series {
	struct writer *writer;
	const struct writer_options *options;
	char *prefix;
	const char *suffix;
	int fd;
	uint32_t number;
	uint64_t size; /* of the present file */
};

/* Each sets writer->failed, having said why, if it cannot do its work.  The series takes over
 * `prefix`.  An append that fails leaves the file as it was. */
void series_open(struct series *series, struct writer *writer, const struct writer_options *options,
		 char *prefix, const char *suffix);
void series_append(struct series *series, const void *data, size_t length, uint64_t events);
void series_next(struct series *series);
void series_close(struct series *series);

#endif
