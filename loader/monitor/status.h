/* The state of a monitored run, as lines of text. */
#ifndef LOADER_MONITOR_STATUS_H
#define LOADER_MONITOR_STATUS_H

#include "loader/program/globals.h"

/* What the list of probes can be sorted by. */
enum status_column {
	COLUMN_NUMBER,
	COLUMN_STATE,
	COLUMN_HITS,
	COLUMN_LEAST,
	COLUMN_MEAN,
	COLUMN_MOST,
	COLUMNS,
};

struct status_view {
	struct program *program;
	global_list globals;
	double start;
	enum status_column order;
};

text_list status_lines(const struct status_view *view, struct arena *arena);

/* Switches a probe on if it is off, and off if it is on.  False if there is none of that number. */
bool status_toggle(const struct status_view *view, struct arena *arena, int64_t number);

#endif
