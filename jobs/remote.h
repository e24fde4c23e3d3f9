/* A job under --remote: built here for each kernel, and run on the hosts. */
#ifndef JOBS_REMOTE_H
#define JOBS_REMOTE_H

#include "jobs/job.h"

/* Runs `words` on each host, as remote_run() does.  The module is `prebuilt`, or else the job's.
 * A job that stops before pass 5 only takes its kernels from the hosts. */
int job_run_remote(struct job *job, const text_list *words, const char *prebuilt, bool is_timed);

#endif
