/* Diagnostics: "FILE:LINE:COLUMN: error: text", the source line and a caret. */
#ifndef SUPPORT_DIAG_H
#define SUPPORT_DIAG_H

#include "common/base/table.h"
#include "common/text/spelling.h"
#include "translator/support/source.h"

#include <stdio.h>

enum diag_level {
	DIAG_ERROR,
	DIAG_WARNING,
	DIAG_NOTE, /* belongs to the error or warning before it, and is hidden with it */
};

struct diagnostics {
	struct arena *arena;
	FILE *stream; /* NULL counts without printing */
	bool colour;
	bool hide_warnings;	  /* -w */
	bool warnings_are_errors; /* -W */
	unsigned errors, warnings;

	/* Where the script's own text led to the tapset code in hand.  A message about a place in
	 * a tapset is shown here, with that place in a note.  Passes keep it up to date. */
	struct span script_place;

	struct table seen; /* a message is shown once for each place */
	bool hiding;	   /* the last error or warning was not shown */
};

void diag(struct diagnostics *d, enum diag_level level, struct span span, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Whether further errors will only be counted, so that working out a suggestion would be waste. */
bool diag_is_full(const struct diagnostics *d);

#endif
