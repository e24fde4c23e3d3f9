/* stap: translates a script, builds its module or its BPF, and runs it. */
#include "common/files/examples.h"
#include "commands/stap/doctor.h"
#include "commands/stap/input.h"
#include "config.h"
#include "jobs/launch.h"
#include "translator/build/cache.h"

#include <signal.h>
#include <stdio.h>

static const char help[] =
	"Usage: stap [OPTIONS] FILE|-|-e SCRIPT|--example NAME [ARGUMENTS]\n"
	"  -c COMMAND  trace while COMMAND runs    -l POINT    list matching probe points\n"
	"  -x PID      make PID the target()       -L POINT    ... with their variables\n"
	"  -T SECONDS  stop after that long        -p N        stop after pass N (1 to 5)\n"
	"  -o FILE     write output to FILE        -m NAME     keep the module, NAME.ko\n"
	"  -S MB[,N]   ... in N files of MB each   -r RELEASE  build for another kernel\n"
	"  -s MB       buffer size for each CPU    -g          allow embedded C (guru)\n"
	"  -G NAME=V   set a global                -t          report each probe's cost\n"
	"  -D NAME=V   set a limit, as MAXACTION   -v          say more (-w: no warnings)\n"
	"  -I FOLDER   add a folder of tapsets     -V          print the version\n"
	"  --vm        run in a throw-away guest   --prepare   build the runtime now\n"
	"  --example   list the examples           --doctor    check this machine\n"
	"  --bpf       run as BPF, with no module  --runtime=kernel  run as a module\n"
	"  --json      one JSON object a line      -F          detach: a flight recorder\n"
	"  --metrics [ADDR:]PORT  serve the script's globals to Prometheus\n"
	"  --remote HOST          run on another machine, by ssh; may be repeated\n"
	"'stap --help-all' lists every option, and 'man stap' has the language.\n"
	"\n"
	"Examples:\n"
	"  stap -e 'probe syscall.openat { println(execname(), \" \", filename) }'\n"
	"  stap -T 5 -e 'global n; probe syscall.* { n[name]++ }'\n"
	"  stap -L 'kernel.function(\"vfs_read\")'\n"
	"  stap --vm -c 'ls /' --example count\n";

static void print_guest_flags(struct job *job)
{
	struct flag_parser parser = { .arena = job->arena };

	vm_add_flags(&parser, &job->vm);
	flags_print(&parser);
}

/* Wrappers take the first "version X.Y" for the level of the language. */
static void print_version(void)
{
	puts("Systemtap-compatible translator/driver (version " SYSTEMTAP_VERSION
	     ", " PACKAGE_STRING ")\n"
	     "This is free software, under the GNU General Public License 2.0.");
}

static bool prepare(struct job *job, struct kernel *kernel)
{
	job->build.verbosity = job->verbosity[PASS_BUILD];
	return job_choose_kernel(job, kernel) && build_prepare(job->arena, kernel, &job->build);
}

static int run_job(struct options *o, struct kernel *kernel)
{
	struct job *job = &o->job;

	if (job->vm.shell && (o->operands.count || o->script_text))
		return !complain("--vm-shell runs in place of a script; give only one of them");
	if (job->vm.shell)
		return job_choose_kernel(job, kernel) ? vm_run(kernel, &job->vm, NULL) : 1;
	if (o->example && !o->operands.count) {
		input_list_examples(job->arena);
		return 0;
	}
	job->may_exec = true;
	return input_read(o) ? job_run(job) : 1;
}

static int act(struct options *o)
{
	struct job *job = &o->job;
	struct kernel kernel;

	if (o->tool && (o->action == ACTION_HELP || o->action == ACTION_HELP_ALL)) {
		/* The flags of --remote and --vm are the last two groups. */
		o->parser.groups.count -= o->action == ACTION_HELP ? 2 : 0;
		script_options_help(&o->parser, script_header(job->arena, job->script_text).about,
				    &job->settings.options);
		return 0;
	}
	switch (o->action) {
	case ACTION_JOB:
		return run_job(o, &kernel);
	case ACTION_HELP:
		if (job->vm.wanted)
			print_guest_flags(job);
		else
			fputs(help, stdout);
		break;
	case ACTION_HELP_ALL:
		flags_print(&o->parser);
		break;
	case ACTION_VERSION:
		print_version();
		break;
	case ACTION_PREPARE:
		return prepare(job, &kernel) ? 0 : 1;
	case ACTION_CLEAN_CACHE:
		cache_clean(job->arena, job->verbosity[PASS_BUILD]);
		break;
	case ACTION_DOCTOR:
		return job_choose_kernel(job, &kernel) && doctor(job, &kernel) ? 0 : 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct arena arena = { 0 };
	struct options options;

	/* A parent that ignores this signal would keep us from learning how a compiler ended. */
	signal(SIGCHLD, SIG_DFL);

	int status = options_read(&options, &arena, argc, argv) ? act(&options) : 1;

	if (fflush(stdout) != 0)
		die("cannot write to standard output: %m");
	arena_free(&arena);
	return status;
}
