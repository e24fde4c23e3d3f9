/* -F and --metrics: what they ask of the loader, and of a guest. */
#ifndef DRIVER_SERVICE_H
#define DRIVER_SERVICE_H

#include "common/process.h"
#include "loader/metrics/gate.h"
#include "translator/driver/job.h"

/* Adds to the loader's flags, once all options are read.  Complains of those that clash. */
bool service_settle(struct job *job);

/* Gives the loader the flags of --metrics, and any token by its environment.  Under --vm it opens
 * the gate, for the caller to close.  Says why it fails. */
bool service_add_metrics(struct job *job, struct gate *gate, struct command *loader);

#endif
