/* -F and --metrics: what they ask of the loader, and of a guest. */
#ifndef DRIVER_SERVICE_H
#define DRIVER_SERVICE_H

#include "translator/driver/job.h"

/* Adds to the loader's flags, once all options are read.  Complains of those that clash. */
bool service_settle(struct job *job);

#endif
