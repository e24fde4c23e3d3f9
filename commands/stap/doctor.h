/* stap --doctor: checks what tracing needs, and says how to mend what is missing. */
#ifndef COMMANDS_STAP_DOCTOR_H
#define COMMANDS_STAP_DOCTOR_H

#include "jobs/job.h"

/* Prints a line for each check.  Returns false if something essential to the job is missing: for
 * tracing the running kernel, or with --vm for a guest, or with -r for building. */
bool doctor(const struct job *job, struct kernel *kernel);

#endif
