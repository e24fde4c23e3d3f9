/* Takes a job through passes 1 to 4, as far as it wants to go. */
#include "jobs/job.h"

#include "common/files/exposure.h"
#include "common/files/files.h"
#include "common/files/outputs.h"
#include "common/files/sysroot.h"
#include "common/formats/bpf_object.h"
#include "common/locate/locate.h"
#include "hosts/local/host.h"
#include "jobs/runtime.h"
#include "translator/backends/bpf/bpf.h"
#include "translator/backends/c/c.h"
#include "translator/build/cache.h"
#include "translator/build/scratch.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/passes/passes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct run {
	struct job *job;
	struct kernel *kernel;
	struct diagnostics diag;
	struct unit unit;
	struct runtime_choice runtime;
	struct buffer text; /* what the last of passes 1 to 3 made; or the BPF object */
	enum build_kind kind;
	const char *module;	/* its path */
	const char *user_cache; /* $SPILE_CACHE, while --disable-cache overrides it */
	double pass_start;
};

void job_open(struct job *job, struct arena *arena)
{
	const char *release = getenv("SYSTEMTAP_RELEASE");
	const char *terminal = getenv("TERM"), *root = getenv("SPILE_SYSROOT");

	*job = (struct job){
		.arena = arena,
		.script_name = "<input>",
		.last_pass = PASS_RUN,
		.release = release && *release ? release : NULL,
		.colour = isatty(STDERR_FILENO) && !getenv("NO_COLOR") &&
			  !same_text(terminal, "dumb"),
		.settings.compatible = SYSTEMTAP_VERSION,
	};
	if (root && *root && !sysroot_choose(root))
		die("SPILE_SYSROOT=%s: %m; name a folder, or unset it", root);
}

bool job_set_cpu(struct job *job, const char *name)
{
	job->cpu = cpu_named(name);
	return job->cpu || complain("-a takes %s, not '%s'", cpu_names(job->arena), name);
}

bool job_set_sysroot(const char *folder)
{
	return sysroot_choose(folder) ||
	       complain("--sysroot %s: %m; name the folder that holds the "
			"other system's /usr",
			folder);
}

/* Without -r, the running kernel will not do for another processor, nor for a guest that cannot
 * boot it. */
static bool open_kernel(const struct job *job, struct kernel *kernel)
{
	const struct cpu *cpu = job->cpu ?: own_cpu();

	kernel_open(kernel, job->arena, job->release);
	if (job->release ||
	    (cpu == own_cpu() &&
	     (!job->vm.wanted || (kernel_image(kernel) && is_folder(kernel->build_folder)))))
		return true;
	const char *release = host_guest_release(job->arena, cpu);

	if (!release)
		return complain("%s needs a kernel's image and headers, and /lib/modules has no "
				"release%s%s with both; install them (Debian: apt install "
				"linux-image-cloud-%s linux-headers-cloud-%s)",
				job->vm.wanted ? "--vm" : "-a", job->cpu ? " for " : "",
				job->cpu ? cpu->name : "", cpu->debian_name, cpu->debian_name);
	kernel_open(kernel, job->arena, release);
	return true;
}

bool job_choose_kernel(const struct job *job, struct kernel *kernel)
{
	if (!open_kernel(job, kernel))
		return false;
	/* A guest boots the installed image, which may be a later build than the one that runs
	 * here.  It is also the one that a user can choose to suit a host. */
	kernel->is_running &= !job->vm.wanted && !(job->remote.hosts.count && kernel_image(kernel));
	if (job->host.kernel) {
		kernel->is_running = false;
		kernel->ask_host = job->host.kernel->ask;
		kernel->host_build_id = job->host.kernel->build_id;
	}
	kernel->machine = job->cpu ? job->cpu->machine : NULL;
	return !job->cpu || kernel_cpu(kernel) == job->cpu ||
	       complain("this machine's kernel %s is for %s, not %s; name one that is with -r",
			kernel->release, kernel_cpu(kernel)->name, job->cpu->name);
}

static void start_pass(struct run *run, enum pass pass)
{
	scratch_heed_signals();
	run->job->settings.verbosity = run->job->verbosity[pass];
	run->job->build.verbosity = run->job->verbosity[pass];
	run->pass_start = seconds_now();
}

PRINTF_LIKE(3, 4)
static void end_pass(const struct run *run, enum pass pass, const char *format, ...)
{
	va_list args;

	if (!run->job->verbosity[pass])
		return;
	va_start(args, format);
	fprintf(stderr, "Pass %d: %s in %.0f ms.\n", pass,
		arena_vprintf(run->job->arena, format, args),
		1000 * (seconds_now() - run->pass_start));
	va_end(args);
}

static const char *counted(const struct run *run, uint32_t count, const char *noun)
{
	return arena_printf(run->job->arena, "%u %s%s", count, noun, count == 1 ? "" : "s");
}

static bool parse(struct run *run)
{
	const struct job *job = run->job;
	bool parsed = true;

	start_pass(run, PASS_PARSE);
	if (job->script_text)
		parsed = unit_parse(&run->unit, job->script_name, job->script_text,
				    job->script_length);
	vec_each(text, &job->extra_scripts) {
		const char *name = arena_printf(job->arena, "<input-%u>", text_index + 1);

		parsed = unit_parse(&run->unit, name, text, strlen(text)) && parsed;
	}
	if (!parsed || run->diag.errors)
		return false;
	end_pass(run, PASS_PARSE, "parsed %s", job->script_name);
	if (job->last_pass == PASS_PARSE && job->query == QUERY_NONE)
		vec_each(script, &run->unit.scripts)
			if (script->source->origin == SOURCE_USER)
				unparse_script(&run->text, script);
	return true;
}

static bool answer_query(struct run *run)
{
	enum query query = run->job->query;

	start_pass(run, PASS_ELABORATE);
	switch (query) {
	case QUERY_POINTS:
	case QUERY_VARIABLES:
		if (!unit_list_points(&run->unit, query == QUERY_VARIABLES, &run->text))
			return false;
		break;
	case QUERY_PROBE_TYPES:
		unit_dump_probe_types(&run->unit, &run->text);
		break;
	case QUERY_ALIASES:
		unit_dump_aliases(&run->unit, &run->text);
		break;
	case QUERY_FUNCTIONS:
		unit_dump_functions(&run->unit, &run->text);
		break;
	case QUERY_NONE:
		break;
	}
	return run->text.length > 0;
}

static bool elaborate(struct run *run)
{
	const struct unit *u = &run->unit;

	start_pass(run, PASS_ELABORATE);
	if ((run->runtime.is_bpf && !bpf_suits_kernel(&run->unit)) || !unit_elaborate(&run->unit) ||
	    run->diag.errors ||
	    (run->runtime.is_bpf && !bpf_accepts(&run->unit, run->runtime.remedy)))
		return false;
	end_pass(run, PASS_ELABORATE, "analyzed %s, %s and %s",
		 counted(run, u->handlers.count, "handler"),
		 counted(run, u->functions.count, "function"),
		 counted(run, u->globals.count, "global"));
	if (run->job->last_pass == PASS_ELABORATE)
		unit_describe(u, &run->text);
	return true;
}

static bool emit(struct run *run)
{
	start_pass(run, PASS_TRANSLATE);
	if (!unit_translate(&run->unit))
		return false;
	if (run->job->dumps_ir || (run->runtime.is_bpf && run->job->last_pass == PASS_TRANSLATE)) {
		ir_dump(run->unit.program, &run->text);
		return true;
	}
	if (run->runtime.is_bpf) {
		end_pass(run, PASS_TRANSLATE, "translated to the intermediate form");
		start_pass(run, PASS_BUILD);
		return bpf_write_object(&run->unit, run->runtime.remedy, &run->text);
	}
	c_print_program(run->job->arena, run->unit.program, &run->text);
	run->kind = run->unit.has_embedded_c ? BUILD_EMBEDDED_C : BUILD_SCRIPT;
	end_pass(run, PASS_TRANSLATE, "translated to %zu bytes of C", run->text.length);
	return true;
}

/* runtime/public/module.h puts this in the manifest, where a script's module has it too. */
static void define_kernel_entry(struct run *run)
{
	struct arena *arena = run->job->arena;
	struct dbg *dbg = dbg_open(arena, run->kernel);

	vec_push(arena, &run->job->settings.defines,
		 arena_printf(arena, "_STP_KERNEL_ENTRY=\"kernel %s %s %s\\n\"",
			      run->kernel->release, dbg_kernel_build_id(dbg),
			      kernel_cpu(run->kernel)->machine));
	dbg_close(dbg);
}

/* Passes 1 to 3, or as many of them as the job wants. */
static bool translate(struct run *run)
{
	const struct job *job = run->job;

	if (job->hand_written) {
		run->kind = BUILD_HAND_WRITTEN;
		define_kernel_entry(run);
		buffer_add(&run->text, job->script_text, job->script_length);
		return true;
	}
	if (job->script_text && !job->settings.options.count)
		run->job->settings.options =
			syntax_find_options(job->arena, job->script_text, job->script_length, NULL);
	unit_open(&run->unit, job->arena, &run->diag, run->kernel, &job->settings);

	/* A bare name may be that of a kernel module, whose symbols are always there. */
	vec_each(object, &job->settings.symbol_objects)
		if (strchr(object, '/') && !locate_one(job->arena, LOCATE_REAL, object, 0))
			diag(&run->diag, DIAG_WARNING, (struct span){ 0 },
			     "-d %s: there is no such file", object);

	bool done = parse(run);

	if (job->query != QUERY_NONE)
		done = done && answer_query(run);
	else
		done = done && (job->last_pass < PASS_ELABORATE || elaborate(run)) &&
		       (job->last_pass < PASS_TRANSLATE || emit(run));
	unit_close(&run->unit);
	return done;
}

/* A module stays in the cache unless it needs a name or a signature, or has to outlive the cache.
 * staprun cannot rename a signed module, so one that is about to run gets a name of its own here.
 */
static bool place_module(struct run *run, const struct build_result *built)
{
	const struct job *job = run->job;
	bool to_keep = job->last_pass == PASS_BUILD;
	const char *name = job->module_name ? job->module_name : built->name;

	run->module = built->path;
	if (!job->module_name && !job->build.signing_key && !(to_keep && job->disable_cache))
		return true;
	if (job->module_name || to_keep) {
		run->module = arena_printf(job->arena, "%s.ko", name);
	} else {
		name = arena_printf(job->arena, "%s_%d", name, getpid());
		run->module = scratch_path(job->arena, arena_printf(job->arena, "%s.ko", name));
	}
	if (!build_export(job->arena, run->kernel, &job->build, built->path, name, run->module))
		return false;
	if (to_keep || !job->module_name || !exposed_for_new_names(job->arena, "."))
		return true;

	/* Another user could swap that file before the loader reads it. */
	run->module = scratch_path(job->arena, arena_printf(job->arena, "%s.ko", name));
	return build_export(job->arena, run->kernel, &job->build, built->path, name, run->module);
}

static bool build(struct run *run)
{
	const struct job *job = run->job;
	const struct build_input input = { run->kind, buffer_text(&run->text), job->script_name,
					   job->settings.defines };
	struct build_result built;

	start_pass(run, PASS_BUILD);
	if (!host_headers_fit(job->arena, run->kernel) ||
	    !build_module(job->arena, run->kernel, &job->build, &input, &built) ||
	    !place_module(run, &built))
		return false;
	end_pass(run, PASS_BUILD, "%s %s", built.how, run->module);
	return true;
}

/* Compiling takes no longer than checking a copy would, so the cache only gives it a home. */
static bool place_object(struct run *run)
{
	const struct job *job = run->job;
	struct arena *arena = job->arena;
	bool to_keep = job->last_pass == PASS_BUILD;
	const char *cached =
		cache_entry(arena, CACHE_MODULES, key_add(0, run->text.data, run->text.length),
			    BPF_OBJECT_SUFFIX);
	const char *name = job->module_name
				   ? arena_printf(arena, "%s" BPF_OBJECT_SUFFIX, job->module_name)
				   : basename(cached);

	run->module = job->module_name || (to_keep && job->disable_cache) ? name : cached;
	if (run->module == cached) {
		cache_put_unsealed(cached, &run->text);
		cache_trim(arena);
	} else if (!replace_file(name, run->text.data, run->text.length, 0644)) {
		return complain("cannot write %s: %m", name);
	}

	/* Another user could swap that file before the loader reads it. */
	if (!to_keep && run->module == name && exposed_for_new_names(arena, "."))
		cache_put_unsealed(run->module = scratch_path(arena, name), &run->text);
	end_pass(run, PASS_BUILD, "compiled %s", run->module);
	return true;
}

/* Every pass finds the cache through the environment. */
static void hide_cache(struct run *run)
{
	const char *setting = getenv("SPILE_CACHE");

	run->user_cache = setting ? arena_strdup(run->job->arena, setting) : NULL;
	setenv("SPILE_CACHE", scratch_path(run->job->arena, "cache"), 1);
}

static void restore_cache(const struct run *run)
{
	if (run->user_cache)
		setenv("SPILE_CACHE", run->user_cache, 1);
	else
		unsetenv("SPILE_CACHE");
}

static bool print(const char *text, size_t length)
{
	return write_fully(STDOUT_FILENO, text, length) ||
	       complain("cannot write to standard output: %m");
}

static bool up_to_module(struct run *run)
{
	const struct job *job = run->job;
	bool runs_here = job_runs_here(job);

	/* Said first and alone: with no BTF or no symbols, every probe would fail too. */
	if (runs_here && run->kernel->is_running && job->runtime != RUNTIME_MODULE &&
	    !host_is_traceable(job->arena, run->kernel, &job->build, job->runtime == RUNTIME_BPF))
		return false;
	run->runtime = choose_runtime(job, run->kernel);
	run->job->settings.is_for_bpf = run->runtime.is_bpf;
	if (job->query == QUERY_NONE && job->last_pass >= PASS_BUILD && job->verbosity[PASS_BUILD])
		fprintf(stderr, "Using %s, %s.\n", run->runtime.is_bpf ? "BPF" : "a kernel module",
			run->runtime.why);
	if (run->runtime.is_bpf && job->hand_written)
		return complain("BPF cannot run a file of C; %s", run->runtime.remedy);
	if (!translate(run)) {
		/* Mending the script to suit a kernel that cannot be traced would be in vain. */
		if (runs_here && run->unit.lacks_probed_code)
			runtime_suits_host(job, run->kernel, run->runtime.is_bpf);
		return false;
	}
	if (job->query != QUERY_NONE || job->last_pass < PASS_BUILD)
		return print(run->text.data, run->text.length);
	if (job->last_pass == PASS_RUN && job->output && !spares_inputs(job->output))
		return false;
	if (runs_here && !runtime_suits_host(job, run->kernel, run->runtime.is_bpf))
		return false;
	if (!(run->runtime.is_bpf ? place_object(run) : build(run)))
		return false;
	const char *line = arena_printf(job->arena, "%s\n", run->module);

	return job->last_pass == PASS_RUN || print(line, strlen(line));
}

bool job_build(struct job *job, struct kernel *kernel, const char **module)
{
	struct run run = {
		.job = job,
		.kernel = kernel,
		.diag = { .arena = job->arena,
			  .stream = stderr,
			  .colour = job->colour,
			  .hide_warnings = job->hide_warnings,
			  .warnings_are_errors = job->warnings_are_errors },
	};

	*module = NULL;
	if (!job_choose_kernel(job, kernel))
		return false;
	job->settings.meets_running_processes = job->last_pass == PASS_RUN && !job->vm.wanted;
	if (job->keep_files)
		scratch_keep();
	if (job->disable_cache)
		hide_cache(&run);

	bool done = up_to_module(&run);

	buffer_free(&run.text);
	if (job->disable_cache)
		restore_cache(&run);
	if (done && job->last_pass == PASS_RUN)
		*module = run.module;
	return done;
}

void job_close(void)
{
	scratch_close();
}
