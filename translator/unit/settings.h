/* What the command line asks of passes 1 to 3. */
#ifndef UNIT_SETTINGS_H
#define UNIT_SETTINGS_H

#include "common/text/script_options.h"
#include "common/base/arena.h"

/* The SystemTap release whose language we follow. */
#define SYSTEMTAP_VERSION "5.6"

/* What stap-record asks for. */
struct recording {
	text_list context;	/* names from context_fields[] */
	bool lttng_names;	/* --lttng */
	bool spells_out;	/* --decode */
	bool follows_target;	/* the points of -e fire only in the target and its descendants */
	uint32_t points_script; /* which of the user's scripts has those points, from 0 */
};

struct settings {
	const struct recording *recording; /* NULL if events are printed as text */
	bool is_for_bpf;	    /* for conditionals, and values that only a module reads */
	const char *compatible;	    /* --compatible, or SYSTEMTAP_VERSION */
	text_list arguments;	    /* the script's */
	script_option_list options; /* the script's, with what was given */
	text_list tapset_folders;   /* -I */
	text_list defines;	    /* -D, each NAME or NAME=VALUE */
	text_list assignments;	    /* -G, each NAME=VALUE; checked here, set by the loader */
	text_list symbol_objects;   /* -d */
	const char *command;	    /* -c */
	const char *cgroup;	    /* --cgroup, or see common/system/containers.h */
	int64_t target_pid;	    /* -x */
	unsigned verbosity;
	bool guru;		      /* -g */
	bool unoptimised;	      /* -u */
	bool timing;		      /* -t */
	bool is_bulk;		      /* -b */
	bool is_monitored;	      /* --monitor */
	bool skip_bad_variables;      /* --skip-badvars */
	bool suppress_handler_errors; /* --suppress-handler-errors */
	bool suppress_time_limits;    /* --suppress-time-limits */
	bool hide_unread_globals;     /* --no-global-var-display */
	bool runs_now;		      /* and only now, so that what was not given never will be */
	bool shows_histograms;	      /* of unread statistics */
	bool meets_running_processes; /* the script is to run now, and not in a new guest */
};

#endif
