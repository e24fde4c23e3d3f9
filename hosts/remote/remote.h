/* Runs a module or BPF on other machines, through ssh and stap-agent. */
#ifndef HOSTS_REMOTE_REMOTE_H
#define HOSTS_REMOTE_REMOTE_H

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/target/cpu.h"
#include "common/text/flags.h"

struct remote_address {
	const char *name;  /* as the user wrote it */
	const char *label; /* for file names; no other host has it */
	const char *host;  /* NULL for direct: */
	const char *user, *port;
};

/* A file or folder that the command writes on each host, and that is copied here as it grows. */
struct remote_output {
	const char *path;
	bool is_folder;
	bool is_rotated;     /* its files are PATH.N */
	uint32_t kept_files; /* of those; 0 for all */

	/* Optional: a variable that tells the command what its output is called here. */
	const char *shown_in;

	/* Optional, for a folder: empties a host's, just before its first file arrives. */
	bool (*clear)(const char *path);
};

enum remote_prefix {
	REMOTE_PREFIX_NONE,
	REMOTE_PREFIX_INDEX,
	REMOTE_PREFIX_HOST,
};

/* A zeroed struct asks for no remote run. */
struct remote_options {
	VEC(struct remote_address) hosts;
	enum remote_prefix prefix;
	unsigned jobs, time_limit; /* 0 for the defaults */
	text_list ssh;
	const char *agent;
	bool always_sends;	  /* the single file, even to a host that has spile */
	const char *file_to_send; /* NULL for our own */

	/* For the program to set */
	VEC(struct remote_output) outputs;
	text_list settings; /* NAME=VALUE, for the command's environment */
	bool is_verbose;
	bool keeps_together; /* each host's standard output comes in one piece, at its end */
	bool has_headings;   /* and under the host's name */
};

/* Adds the --remote options, as a group that fills in `options`. */
void remote_add_flags(struct flag_parser *parser, struct remote_options *options);

/* Returns the word that stands for the output in the command.  Complains and returns NULL if it
 * could not be written here. */
const char *remote_add_output(struct arena *arena, struct remote_options *options,
			      struct remote_output output);

/* Where that host's part of an output goes. */
const char *remote_output_path(struct arena *arena, const struct remote_options *options,
			       const struct remote_output *output, uint32_t host);

/* Stands for the module's path in the command. */
extern const char remote_module_word[];

/* What a host says of its kernel: see the greeting in wire.h.  No text is NULL. */
struct remote_kernel {
	const struct cpu *cpu;
	const char *release, *build_id;
	int64_t bpf_version; /* 0 from an agent that runs only modules */
	const char *bpf_obstacle, *module_obstacle, *signature_rule;
	bool was_sent_spile;
	fact_reader *ask; /* only within build() */
};

struct remote_task {
	/* A program that stands beside the agent, and its arguments.  With none, the hosts are
	 * only asked for their kernels, and build() is all that happens. */
	text_list words;
	bool is_open_ended; /* nothing on the command line ends the run */

	/* Called in a process of its own: for each kernel, or for each host if it looks for one of
	 * the host's files (common/locate/locate.h).  `earlier` counts the calls before.  It reads
	 * the module or the BPF object into `module`, or says why not and returns false. */
	bool (*build)(void *data, const struct remote_kernel *kernel, unsigned earlier,
		      struct buffer *module);
	void *data;
};

/* Returns 0 if the task succeeded on every host, and otherwise 1, having said where and why.  It
 * takes over the process's signals. */
int remote_run(struct arena *arena, const struct remote_options *options,
	       const struct remote_task *task);

#endif
