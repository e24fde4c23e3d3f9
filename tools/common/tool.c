/* From a tool's script to its run. */
#include "tools/common/tool.h"

#include "common/process.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

void tool_open(struct tool *tool, struct arena *arena, const char *usage,
	       const struct tool_flag *flags)
{
	*tool = (struct tool){ .usage = usage, .flags = flags, .run.unique_name = true };
	job_open(&tool->job, arena);

	/* A parent that ignores this signal would keep us from learning how a compiler ended. */
	signal(SIGCHLD, SIG_DFL);
}

bool tool_runs_here(const struct tool *tool)
{
	return tool->job.last_pass == PASS_RUN && !tool->job.vm.wanted;
}

static int run_in_guest(struct tool *tool, struct kernel *kernel, const char *module)
{
	struct arena *arena = tool->job.arena;
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	struct command guest = { 0 };

	if (!self)
		return !complain("cannot find this program's own file, for the guest to run: %m");
	command_add(arena, &guest, self, "--module", module, NULL);
	vec_each(choice, &tool->choices) {
		const char *value = choice.value;

		if (choice.flag->is_output && !(value = vm_output(arena, &tool->job.vm, value)))
			return 1;
		command_add(arena, &guest, arena_printf(arena, "--%s", choice.flag->name), value,
			    NULL);
	}
	command_add(arena, &guest, "--", NULL);
	vec_each(operand, &tool->operands)
		command_add(arena, &guest, operand, NULL);
	return vm_run(kernel, &tool->job.vm, &guest.words);
}

static int run_module(struct job *job, struct kernel *kernel, const char *module)
{
	struct tool *tool = (struct tool *)job;

	if (job->vm.wanted)
		return run_in_guest(tool, kernel, module);
	tool->run.module_path = module;
	return session_run(&tool->run, tool->sink);
}

int tool_run(struct tool *tool, const char *script, struct record_sink *sink)
{
	struct job *job = &tool->job;
	struct kernel kernel;

	tool->sink = sink;
	if (tool->module)
		return job_choose_kernel(job, &kernel) ? run_module(job, &kernel, tool->module) : 1;
	job->script_text = script;
	job->script_length = strlen(script);
	job->run_module = run_module;
	return job_run(job);
}
