/* What stap-record and stap-profile share: their common flags, and the way from a generated script
 * to a run, on this machine, in a guest or on other machines.
 *
 *	tool_open(&tool, &arena, usage, own_flags);
 *	if (!tool_read_flags(&tool, argc, argv))
 *		return 1;
 *	return tool_run(&tool, tool.module ? NULL : write_script(), &sink);
 *
 * Under --vm or --remote the module is built here, and the other machine runs the same program with
 * the same flags and --module.  So the sink must find all that it needs in the flags and in the
 *module's manifest. */
#ifndef COMMANDS_TOOL_TOOL_H
#define COMMANDS_TOOL_TOOL_H

#include "jobs/job.h"
#include "loader/session/session.h"

struct tool;

struct tool_flag {
	char letter;	      /* or 0 */
	const char *name;     /* the long spelling, which every flag has */
	const char *argument; /* its name in --help; NULL if the flag takes none */
	const char *help;

	/* Complains and returns false if the value is bad. */
	bool (*apply)(struct tool *tool, const char *value);

	/* The value is a path to write to, which a guest or a host is given another name for. */
	bool is_output;
};

struct tool_choice {
	const struct tool_flag *flag;
	const char *value;
};

/* A program keeps this as the first member of its own state. */
struct tool {
	struct job job;		    /* job.arena, job.settings and job.vm are the tool's too */
	struct session_options run; /* -c, -x, -T, --cgroup, --buffer-size, -v, -w and -G */
	const char *module;	    /* --module: it is built already, so no script is needed */
	text_list operands;	    /* the words that are not flags */

	/* For --vm and --remote: what the program is called, and what kind its outputs are. */
	const char *name;
	struct remote_output output_kind;

	/* Private */
	const char *usage;
	const struct tool_flag *flags;
	VEC(struct tool_choice) choices;
	struct record_sink *sink;
};

/* `usage` is what --help prints above the flags.  A NULL name ends `flags`, which come before the
 * common ones of the same letter or name. */
void tool_open(struct tool *tool, struct arena *arena, const char *usage,
	       const struct tool_flag *flags);

/* Complains and returns false at a fault.  It exits after --help and --version. */
bool tool_read_flags(struct tool *tool, int argc, char **argv);

/* Reads a size such as 64K, 4M or 1G; a bare number is megabytes. */
bool tool_parse_size(const char *text, uint64_t *bytes);

/* Builds `script` unless tool->module is set, and runs the module into `sink`.  Returns the status
 * to exit with, having printed any error. */
int tool_run(struct tool *tool, const char *script, struct record_sink *sink);

#endif
