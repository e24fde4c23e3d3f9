/* Whether a job's script becomes a kernel module or BPF. */
#ifndef JOBS_RUNTIME_H
#define JOBS_RUNTIME_H

#include "jobs/job.h"

struct runtime_choice {
	bool is_bpf;
	const char *why;
	const char *remedy; /* for what BPF cannot do: how to get a module */
};

/* Whether the script is to run in this machine's own kernel. */
bool job_runs_here(const struct job *job);

struct runtime_choice choose_runtime(const struct job *job, struct kernel *kernel);

/* Whether the running kernel will take what was chosen.  If not, prints every reason. */
bool runtime_suits_host(const struct job *job, struct kernel *kernel, bool is_bpf);

#endif
