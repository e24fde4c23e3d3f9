/* The table of stap's flags. */
#ifndef COMMANDS_STAP_FLAGS_H
#define COMMANDS_STAP_FLAGS_H

#include "commands/stap/options.h"

struct stap_flag {
	char letter;	  /* or 0 */
	const char *name; /* the long spelling, or NULL */

	/* Complains and returns false if the value is bad. */
	bool (*apply)(struct options *o, const struct stap_flag *flag, const char *value);
	size_t number;	  /* for `apply`: where in the options the value goes, or a constant */
	const char *note; /* for `apply`: what it tells the user */

	/* As in a struct flag.  One that spile lacks has no `help`, and is not listed. */
	const char *value, *help;
};

/* A NULL `apply` ends the list. */
extern const struct stap_flag flags[];

#endif
