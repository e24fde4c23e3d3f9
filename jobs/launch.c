#include "jobs/launch.h"

#include "common/files/own_files.h"
#include "jobs/remote.h"
#include "jobs/service.h"
#include "loader/output/rotation.h"
#include "translator/build/scratch.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_options(const struct job *job, struct command *loader)
{
	bool is_first = true;

	vec_each(option, &job->settings.options) {
		if (!option->given)
			continue;
		if (is_first)
			command_add(job->arena, loader, "--", NULL);
		is_first = false;
		command_add(job->arena, loader, script_option_word(job->arena, option), NULL);
	}
}

static bool loader_command(struct job *job, const char *module, struct gate *gate,
			   struct command *loader)
{
	struct arena *arena = job->arena;
	const char *output = job->output;
	bool is_remote = job->remote.hosts.count;

	if (output && job->vm.wanted &&
	    (!claim_dated_output(output, job->is_rotated) ||
	     !(output = vm_output(arena, &job->vm, output))))
		return false;
	if (output && is_remote &&
	    !(output = remote_add_output(arena, &job->remote,
					 (struct remote_output){ .path = output,
								 .is_rotated = job->is_rotated,
								 .kept_files = job->kept_files })))
		return false;
	if (is_remote)
		command_add(arena, loader, "staprun", NULL);
	else
		loader->words = own_program(arena, "staprun");
	for (unsigned i = 0; i < job->verbosity[PASS_RUN]; i++)
		command_add(arena, loader, "-v", NULL);
	if (job->hide_warnings)
		command_add(arena, loader, "-w", NULL);
	if (job->warnings_are_errors)
		command_add(arena, loader, "-W", NULL);
	if (job->settings.command)
		command_add(arena, loader, "-c", job->settings.command, NULL);
	if (job->settings.target_pid)
		command_add(arena, loader, "-x",
			    arena_printf(arena, "%" PRId64, job->settings.target_pid), NULL);
	if (output)
		command_add(arena, loader, "-o", output, NULL);
	if (!job->module_name && !job->build.signing_key)
		command_add(arena, loader, "-R", NULL);
	vec_each(flag, &job->loader_flags)
		command_add(arena, loader, flag, NULL);
	if (!service_add_metrics(job, gate, loader))
		return false;
	command_add(arena, loader, module[0] == '/' ? module : arena_printf(arena, "./%s", module),
		    NULL);
	vec_each(assignment, &job->settings.assignments)
		command_add(arena, loader, assignment, NULL);
	add_options(job, loader);
	return true;
}

static int cannot_start(const struct command *loader)
{
	complain("cannot run the loader %s: %m; it belongs beside this program",
		 loader->words.items[0]);
	return 1;
}

/* What the terminal sends reaches the child directly; what a process sends us is passed on. */
static int run_as_child(const struct command *loader)
{
	static const int numbers[] = {
		SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD
	};
	sigset_t signals;
	sigset_t before;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&signals, numbers[i]);
	sigprocmask(SIG_BLOCK, &signals, &before);
	scratch_heed_signals();

	pid_t pid = command_start(loader, -1, -1, -1);

	for (siginfo_t info; pid > 0;) {
		info.si_pid = 0;
		if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
			break;
		if (sigwaitinfo(&signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(pid, info.si_signo);
	}
	int status = pid > 0 ? command_wait(pid) : cannot_start(loader);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return status;
}

static int launch(struct job *job, struct kernel *kernel, const char *module)
{
	struct command loader = { 0 };
	__attribute__((cleanup(gate_close))) struct gate gate = { 0 };
	bool needs_scratch = scratch_holds(module);

	if (!loader_command(job, module, &gate, &loader))
		return 1;
	if (!needs_scratch)
		scratch_close();
	if (job->verbosity[PASS_RUN])
		fprintf(stderr, "Pass 5: starting run%s%s.\n",
			job->vm.wanted ? " in a guest on " : "",
			job->vm.wanted ? kernel->release : "");
	if (job->verbosity[PASS_RUN] >= 2)
		fprintf(stderr, "Running %s\n", text_list_join(job->arena, &loader.words, " "));
	if (job->vm.wanted)
		return vm_run(kernel, &job->vm, &loader.words);
	if (needs_scratch || !job->may_exec)
		return run_as_child(&loader);
	vec_push(job->arena, &loader.words, NULL);
	execv(loader.words.items[0], (char *const *)loader.words.items);
	return cannot_start(&loader);
}

static int launch_remote(struct job *job)
{
	__attribute__((cleanup(gate_close))) struct gate gate = { 0 };
	struct command loader = { 0 };

	if (job->remote.prefix && text_list_has(&job->loader_flags, "--json"))
		return !complain(
			"--remote-prefix would spoil the lines of --json; leave it out, as "
			"each object names its host");
	if (job->flight_recorder)
		return !complain(
			"-F leaves a script running, but a host unloads when its connection "
			"ends; build with -p4, copy the module, and use staprun -L there");
	vec_push(job->arena, &job->loader_flags, "--no-detach");
	if (!loader_command(job, remote_module_word, &gate, &loader))
		return 1;
	return job_run_remote(job, &loader.words, NULL, text_list_has(&job->loader_flags, "-T"));
}

int job_run(struct job *job)
{
	struct kernel kernel;
	const char *module;

	if (job->remote.hosts.count)
		return launch_remote(job);
	int status = !job_build(job, &kernel, &module);

	if (module)
		status = launch(job, &kernel, module);
	job_close();
	return status;
}
