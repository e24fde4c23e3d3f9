/* The sink of --json: as the text sink, but all that it writes is one JSON object a line.
 * docs/service.md gives the format. */
#ifndef LOADER_OUTPUT_JSON_H
#define LOADER_OUTPUT_JSON_H

#include "loader/output/text.h"
#include "loader/program/globals.h"

/* Goes up only if a field changes its meaning or goes.  Types and fields may be added. */
#define JSON_VERSION 1

struct json_sink {
	struct text_sink text;
	struct record_sink plain; /* the text sink's own hooks */
	struct buffer start;	  /* of every object */
	global_list globals;
	const struct script_global **displayed; /* by format; NULL for one of the script's own */

	/* For the reader's thread */
	struct buffer line;   /* output that has no newline yet */
	struct buffer fields; /* of the last record, if that was a row */
	struct record run;    /* that printed it */
	int64_t clock_offset;

	/* Objects from any thread, which the reader's passes on */
	pthread_mutex_t lock;
	struct buffer notices;
	_Atomic bool has_notices;
};

struct record_sink *json_sink_init(struct json_sink *json, const struct output_options *options);

#endif
