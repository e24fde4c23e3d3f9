/* -F and --metrics: what they ask of the loader, and of a guest. */
#ifndef JOBS_SERVICE_H
#define JOBS_SERVICE_H

#include "common/system/process.h"
#include "jobs/job.h"
#include "loader/metrics/gate.h"

/* Adds to the loader's flags, once all options are read.  Complains of those that clash. */
bool service_settle(struct job *job);

/* Gives the loader the flags of --metrics, and any token by its environment.  Under --vm it opens
 * the gate, for the caller to close.  Says why it fails. */
bool service_add_metrics(struct job *job, struct gate *gate, struct command *loader);

#endif
