#include "jobs/runtime.h"

#include "common/system/bpf_rights.h"
#include "hosts/local/host.h"
#include "jobs/signing.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

bool job_runs_here(const struct job *job)
{
	return job->query == QUERY_NONE && job->last_pass == PASS_RUN && !job->vm.wanted &&
	       !job->remote.hosts.count;
}

struct runtime_choice choose_runtime(const struct job *job, struct kernel *kernel)
{
	const char *obstacle = job_runs_here(job) && kernel->is_running
				       ? host_module_obstacle(job->arena, kernel, &job->build)
				       : job->host.module_obstacle;
	struct runtime_choice choice = {
		.is_bpf = job->runtime == RUNTIME_BPF,
		.why = job->host.why ?: "as was asked",
		.remedy =
			obstacle ? arena_printf(job->arena, "that takes a module, but %s", obstacle)
				 : "run it as a module, with --runtime=kernel",
	};

	if (job->runtime != RUNTIME_ANY)
		return choice;
	choice.is_bpf = obstacle && !bpf_lacking();
	if (choice.is_bpf)
		choice.why = arena_printf(job->arena, "as a module will not do here: %s", obstacle);
	else if (obstacle)
		choice.why = "as BPF will not do here either";
	else
		choice.why = job_runs_here(job) ? "as this machine can build and load one"
						: "which is the default";
	return choice;
}

static bool takes_module(const struct job *job, const struct kernel *kernel)
{
	if (host_takes_modules(job->arena, kernel))
		return signing_suits_host(&job->build);
	fprintf(stderr, "%s: note: with --vm, this runs in a throw-away guest instead\n",
		program_invocation_short_name);
	return false;
}

bool runtime_suits_host(const struct job *job, struct kernel *kernel, bool is_bpf)
{
	struct utsname self;

	if (!kernel->is_running && uname(&self) == 0)
		return complain("%s for kernel %s cannot run on this one, which is %s; add --vm to "
				"run it in a guest, or -p4 only to build it",
				is_bpf ? "BPF" : "a module", kernel->release, self.release);
	return is_bpf || takes_module(job, kernel);
}
