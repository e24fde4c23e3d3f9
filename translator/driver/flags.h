/* The table of stap's flags. */
#ifndef DRIVER_FLAGS_H
#define DRIVER_FLAGS_H

#include "translator/driver/options.h"

struct flag {
	char letter;	  /* or 0 */
	const char *name; /* the long spelling, or NULL */
	int argument;	  /* no_argument, required_argument or optional_argument */

	/* Complains and returns false if the value is bad. */
	bool (*apply)(struct options *o, const struct flag *flag, const char *value);
	size_t number;	  /* for `apply`: where in the options the value goes, or a constant */
	const char *note; /* for `apply`: what it tells the user */

	/* For usage_print_flag().  A flag that spile lacks has no `help`, and is not listed. */
	const char *value, *help;
};

/* A NULL `apply` ends the list. */
extern const struct flag flags[];

#endif
