#include "jobs/remote_choice.h"

#include "common/formats/bpf_object.h"
#include "hosts/local/host.h"
#include "translator/debuginfo/debuginfo.h"

static const char *bpf_obstacle(const struct remote_kernel *host)
{
	if (host->bpf_version < BPF_OBJECT_VERSION)
		return "its spile is too old for this BPF; upgrade it, or add --remote-send";
	return *host->bpf_obstacle ? host->bpf_obstacle : NULL;
}

static const char *other_build(struct kernel *kernel, const struct remote_kernel *host)
{
	struct dbg *dbg = dbg_open(kernel->arena, kernel);
	bool fits = !*host->build_id || same_text(dbg_kernel_build_id(dbg), host->build_id);

	dbg_close(dbg);
	return fits ? NULL
		    : arena_printf(kernel->arena,
				   "this machine has no image of the host's build of kernel %s; "
				   "install the same version of its image and headers here",
				   host->release);
}

/* What is wrong with the host comes first, since nothing on this machine would mend it. */
static const char *module_obstacle(const struct job *job, struct kernel *kernel,
				   const struct remote_kernel *host)
{
	struct arena *arena = job->arena;
	const char *lacking =
		build_missing_headers(arena, kernel) ?: build_missing_tools(arena, kernel);

	if (*host->module_obstacle)
		return arena_printf(arena, "on the host, %s", host->module_obstacle);
	if (*host->signature_rule && !job->build.signing_key)
		return arena_printf(arena,
				    "the host loads only signed modules, as %s; add --sign-module",
				    host->signature_rule);
	return lacking ? arena_printf(arena, "on this machine, which builds the modules, %s",
				      lacking)
		       : NULL;
}

bool choose_for_host(struct job *job, const struct remote_kernel *host)
{
	const char *of_bpf = bpf_obstacle(host);
	struct kernel kernel;

	if (!job_choose_kernel(job, &kernel))
		return false;
	const char *of_module = module_obstacle(job, &kernel, host);
	bool builds = job->query == QUERY_NONE && job->last_pass >= PASS_BUILD;

	if (job->runtime == RUNTIME_ANY && !of_bpf && !job->hand_written) {
		of_module = of_module ?: other_build(&kernel, host);

		/* A module would leave the kernel tainted. */
		bool is_visit = host->was_sent_spile && !job->build.signing_key;

		job->runtime = of_module || is_visit ? RUNTIME_BPF : RUNTIME_MODULE;
		job->host.why = of_module  ? arena_printf(job->arena, "as a module will not do: %s",
							  of_module)
				: is_visit ? "as that leaves nothing on a host that has no spile"
					   : "as this machine can build one for the host";
	}
	job->host.module_obstacle = of_module;
	if (job->runtime == RUNTIME_BPF) {
		job->host.kernel = host;
		return !of_bpf || complain("cannot trace the host with BPF: %s", of_bpf);
	}
	if (builds && of_module && job->runtime == RUNTIME_ANY && host->bpf_version && of_bpf)
		return complain("cannot trace the host with BPF: %s.  Nor will a module do: %s",
				of_bpf, of_module);

	/* Said first, since every probe of the script would fail too. */
	const char *missing = builds ? build_missing_headers(job->arena, &kernel) : NULL;

	return !missing || complain("on this machine, which builds the modules, %s%s", missing,
				    job->runtime == RUNTIME_ANY && !host->bpf_version
					    ? "; or add --remote-send, to run BPF without them"
					    : "");
}
