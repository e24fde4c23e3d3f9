/* Whether a host of --remote gets a kernel module or BPF. */
#ifndef JOBS_REMOTE_CHOICE_H
#define JOBS_REMOTE_CHOICE_H

#include "jobs/job.h"

/* Settles job->runtime and job->host, for a job whose release is the host's.  Says why and returns
 * false if the host cannot be given what was chosen. */
bool choose_for_host(struct job *job, const struct remote_kernel *host);

#endif
