/* stap's command line. */
#ifndef COMMANDS_STAP_OPTIONS_H
#define COMMANDS_STAP_OPTIONS_H

#include "jobs/job.h"

/* What stap is asked to do. */
enum action {
	ACTION_JOB,
	ACTION_HELP,
	ACTION_HELP_ALL,
	ACTION_VERSION,
	ACTION_PREPARE,
	ACTION_CLEAN_CACHE,
	ACTION_DOCTOR,
};

struct options {
	struct job job;
	enum action action;
	const char *script_text; /* -e */
	const char *point;	 /* -l and -L */
	bool example;
	const char *tool;   /* its name, if the line is that of `spile NAME` */
	text_list implied;  /* the words that the example's name stands for */
	text_list defaults; /* the example's flags */
	text_list operands;
	struct flag_parser parser;
};

/* Reads $SYSTEMTAP_DIR/rc, then the command line.  Complains and returns false at a fault. */
bool options_read(struct options *o, struct arena *arena, int argc, char **argv);

#endif
