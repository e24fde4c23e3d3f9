/* A job: a script taken through the passes.  stap fills one in from its command line; another
 * program can set `script_text` and whatever else it needs, and call job_build(). */
#ifndef JOBS_JOB_H
#define JOBS_JOB_H

#include "common/target/cpu.h"
#include "hosts/remote/remote.h"
#include "hosts/vm/vm.h"
#include "loader/metrics/access.h"
#include "translator/build/build.h"
#include "translator/unit/settings.h"

enum pass {
	PASS_PARSE = 1,
	PASS_ELABORATE,
	PASS_TRANSLATE,
	PASS_BUILD,
	PASS_RUN,
};

/* What to print in place of translating the script. */
enum query {
	QUERY_NONE,
	QUERY_POINTS,	 /* -l */
	QUERY_VARIABLES, /* -L */
	QUERY_PROBE_TYPES,
	QUERY_ALIASES,
	QUERY_FUNCTIONS,
};

enum runtime {
	RUNTIME_ANY, /* a module, unless it is to run here and only BPF can */
	RUNTIME_MODULE,
	RUNTIME_BPF,
};

struct job {
	struct arena *arena;
	const char *script_name; /* for messages */
	const char *script_text; /* followed by a NUL */
	size_t script_length;
	bool hand_written;	 /* the text is C */
	text_list extra_scripts; /* -E */
	enum query query;
	enum runtime runtime;
	enum pass last_pass;
	bool dumps_ir;			  /* in place of the C of pass 3 */
	unsigned verbosity[PASS_RUN + 1]; /* of each pass */

	const char *release;	 /* -r */
	const struct cpu *cpu;	 /* -a, or that of the host; or NULL */
	const char *module_name; /* -m */
	const char *output;	 /* -o */
	bool is_rotated;	 /* -S */
	uint32_t kept_files;	 /* 0 for all */
	text_list loader_flags;	 /* for staprun, besides those that follow from the rest */
	bool colour, hide_warnings, warnings_are_errors;
	const char *metrics; /* --metrics */
	struct access metrics_access;
	bool flight_recorder; /* -F */
	bool keep_files;      /* -k */
	bool disable_cache;   /* --disable-cache */
	bool may_exec; /* staprun may replace this process, so that job_run() does not return */

	struct settings settings;
	struct build_options build;
	struct vm_options vm;
	struct remote_options remote;

	/* While it is built for a host of --remote */
	struct {
		const struct remote_kernel *kernel; /* if that is to be asked for its types */
		const char *why; /* it has its runtime, unless that was asked for */
		const char *module_obstacle;
	} host;
};

/* Sets the defaults. */
void job_open(struct job *job, struct arena *arena);

/* For -a and --sysroot.  Each complains if it returns false. */
bool job_set_cpu(struct job *job, const char *name);
bool job_set_sysroot(const char *folder);

/* Opens the kernel of -r, or else the running one, or under --vm one that a guest can boot. */
bool job_choose_kernel(const struct job *job, struct kernel *kernel);

/* Passes 1 to 4, for the kernel that job_choose_kernel() gives.  It prints any error.  `module` is
 * set to the path of the module or BPF object, or to NULL if the job stops before pass 5. */
bool job_build(struct job *job, struct kernel *kernel, const char **module);

/* Follows job_build(), once the module is no longer needed: it may be a temporary file. */
void job_close(void);

#endif
