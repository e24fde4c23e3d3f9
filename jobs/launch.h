/* Pass 5: hands a module to staprun, here, in a guest or on other machines. */
#ifndef JOBS_LAUNCH_H
#define JOBS_LAUNCH_H

#include "jobs/job.h"

/* Builds the job's module and runs it.  Returns the status to exit with, having printed any error,
 * unless job->may_exec lets it become staprun. */
int job_run(struct job *job);

#endif
