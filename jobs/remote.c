#include "jobs/remote.h"

#include "common/files/inputs.h"
#include "common/formats/module_image.h"
#include "jobs/remote_choice.h"

struct order {
	struct job job;
	const char *prebuilt;
};

static bool read_module(const char *path, struct buffer *module)
{
	return read_input(path, MODULE_MOST_BYTES, module) ||
	       complain("cannot read the module %s: %s", path, input_fault());
}

/* -r says where one release's headers are.  Other hosts' are looked for in the usual place. */
static const char *choice_for(const struct job *job, const char *release)
{
	struct kernel named;

	if (!job->release)
		return release;
	kernel_open(&named, job->arena, job->release);
	return same_text(named.release, release) ? job->release : release;
}

static bool build(void *data, const struct remote_kernel *host, unsigned earlier,
		  struct buffer *module)
{
	struct order *order = data;
	struct job *job = &order->job;
	struct kernel kernel;
	const char *path;

	if (order->prebuilt)
		return read_module(order->prebuilt, module);
	if (earlier && job->module_name && job->last_pass == PASS_BUILD)
		return complain("-m keeps one file, and the hosts need several modules; leave it "
				"out, or build for one host at a time");
	job->release = choice_for(job, host->release);
	job->cpu = host->cpu;
	if (!choose_for_host(job, host))
		return false;
	bool done = job_build(job, &kernel, &path) && (!path || read_module(path, module));

	job_close();
	return done;
}

int job_run_remote(struct job *job, const text_list *words, const char *prebuilt, bool is_timed)
{
	struct order order = { .job = *job, .prebuilt = prebuilt };
	struct remote_task task = { .build = build, .data = &order };

	if (job->vm.wanted)
		return !complain("--remote and --vm each say where to run; give only one");
	job->remote.is_verbose = job->verbosity[PASS_RUN] >= 2;
	if (job->query == QUERY_NONE && job->last_pass == PASS_RUN) {
		task.words = *words;
		task.is_open_ended = !is_timed && !job->settings.command && !job->hide_warnings;
	}
	return remote_run(job->arena, &job->remote, &task);
}
