/* Globals in Prometheus' text format. */
#ifndef LOADER_METRICS_EXPOSITION_H
#define LOADER_METRICS_EXPOSITION_H

#include "loader/program/globals.h"

struct metric {
	const struct script_global *global;
	const char *name;
	const char *labels[MOST_KEYS];
	uint32_t first_bucket, last_bucket; /* the range that is shown; it only ever widens */
};

/* names.c: a metric for each global, with names that are valid, distinct and pass promtool. */
struct metric *metrics_for(struct arena *arena, const global_list *globals);

/* exposition.c */
void expose_family(struct buffer *out, const char *name, const char *type, const char *help);

/* Takes the rows of global `number` that the snapshot goes on with, and writes their samples. */
void expose_metric(struct buffer *out, struct metric *metric, uint32_t number,
		   struct unpacker *snapshot);

#endif
