/* --metrics: serves the script's globals, and the run's own accounts, to Prometheus.
 * Whatever fails says why. */
#ifndef LOADER_METRICS_METRICS_H
#define LOADER_METRICS_METRICS_H

#include "loader/session.h"

/* Takes the port, before the module is loaded.  None of these does anything without --metrics. */
bool metrics_open(struct session *session);

/* Once the begin probes have run. */
bool metrics_serve(struct session *session);

/* Before the end probes run.  Harmless when repeated. */
void metrics_close(struct session *session);

#endif
