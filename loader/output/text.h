/* The sink that does what a script's records say: prints, warns and starts commands. */
#ifndef LOADER_OUTPUT_TEXT_H
#define LOADER_OUTPUT_TEXT_H

#include "loader/output/rows.h"
#include "common/base/table.h"
#include "loader/output/output.h"

struct text_sink {
	struct record_sink sink;
	struct output_options options;
	struct output output;
	struct session *session;
	struct arena arena;
	VEC(const struct render_format *) formats, bare; /* see render_span() */
	struct rows rows;
	struct table warnings; /* that have been shown */
	bool damaged;
	bool is_diverted;   /* another sink wraps this one, and takes the text that is pending */
	bool is_structured; /* another sink wraps this one, and writes every line of the output */
};

struct record_sink *text_sink_init(struct text_sink *text, const struct output_options *options);

/* Fails the run for a record that cannot be read, and says so once. */
void text_sink_damaged(struct text_sink *text, const struct record *record);

#endif
