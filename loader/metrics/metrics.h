/* --metrics: serves the script's globals, and the run's own accounts, to Prometheus.
 * Whatever fails says why. */
#ifndef LOADER_METRICS_METRICS_H
#define LOADER_METRICS_METRICS_H

#include "loader/metrics/access.h"
#include "loader/session/session.h"

struct metrics_options {
	const char *address; /* the value of --metrics */
	const char *only;    /* that of --metrics-only, or NULL */
	struct access access;
};

/* For a session's options.  The server takes its port before the program is loaded, and `options`
 * must last as long as it does. */
struct session_server *metrics_server(struct arena *arena, const struct metrics_options *options);

#endif
