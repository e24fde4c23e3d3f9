/* From a tool's script to its run. */
#include "commands/tool/tool.h"

#include "common/files/outputs.h"
#include "common/files/own_files.h"
#include "common/system/process.h"
#include "jobs/remote.h"
#include "loader/services/table.h"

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

static const char *output_word(struct tool *tool, const char *path)
{
	struct job *job = &tool->job;
	struct remote_output output = tool->output_kind;
	int claim; /* held to the end */

	output.path = path;
	if (job->remote.hosts.count)
		return remote_add_output(job->arena, &job->remote, output);
	return claim_output(path, &claim) ? vm_output(job->arena, &job->vm, path) : NULL;
}

/* These name files that another machine may lack, and would look for. */
static bool is_for_building(const struct tool_flag *flag)
{
	return same_text(flag->name, "module") || same_text(flag->name, "release") ||
	       same_text(flag->name, "sign-module") || same_text(flag->name, "runtime") ||
	       same_text(flag->name, "bpf") || same_text(flag->name, "arch") ||
	       same_text(flag->name, "sysroot");
}

/* The command that does our work on another machine, with the module built. */
static bool repeat_command(struct tool *tool, const char *module, struct command *command)
{
	struct arena *arena = tool->job.arena;

	command_add(arena, command, "--module", module, NULL);
	vec_each(choice, &tool->choices) {
		const char *value = choice.value;

		if (is_for_building(choice.flag))
			continue;
		if (choice.flag->is_output && !(value = output_word(tool, value)))
			return false;
		command_add(arena, command, arena_printf(arena, "--%s", choice.flag->name), value,
			    NULL);
	}
	command_add(arena, command, "--", NULL);
	vec_each(operand, &tool->operands)
		command_add(arena, command, operand, NULL);
	return true;
}

static int run_in_guest(struct tool *tool, struct kernel *kernel, const char *module)
{
	struct command guest = { .words = own_program(tool->job.arena, tool->name) };

	if (!repeat_command(tool, module, &guest))
		return 1;
	return vm_run(kernel, &tool->job.vm, &guest.words);
}

static int run_on_hosts(struct tool *tool)
{
	struct command command = { 0 };

	command_add(tool->job.arena, &command, tool->name, NULL);
	if (!repeat_command(tool, remote_module_word, &command))
		return 1;
	return job_run_remote(&tool->job, &command.words, tool->module, tool->run.seconds > 0);
}

static int run_module(struct tool *tool, struct kernel *kernel, const char *module)
{
	if (tool->job.vm.wanted)
		return run_in_guest(tool, kernel, module);
	tool->run.services = all_services;
	tool->run.module_path = module;
	return session_run(&tool->run, tool->sink);
}

int tool_run(struct tool *tool, const char *script, struct record_sink *sink)
{
	struct job *job = &tool->job;
	struct kernel kernel;
	const char *module;

	tool->sink = sink;
	job->script_text = script;
	job->script_length = strlen(script ?: "");
	if (job->remote.hosts.count)
		return run_on_hosts(tool);
	if (tool->module)
		return job_choose_kernel(job, &kernel) ? run_module(tool, &kernel, tool->module)
						       : 1;
	int status = !job_build(job, &kernel, &module);

	if (module)
		status = run_module(tool, &kernel, module);
	job_close();
	return status;
}
