/* Pass 5: hands a module to staprun, here, in a guest or on other machines. */
#ifndef DRIVER_LAUNCH_H
#define DRIVER_LAUNCH_H

#include "translator/driver/job.h"

/* Returns staprun's exit status, unless job->may_exec lets it become staprun. */
int launch(struct job *job, struct kernel *kernel, const char *module);

/* All the passes of a job under --remote. */
int launch_remote(struct job *job);

#endif
