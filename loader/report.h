/* What the loader says of a run, on standard error. */
#ifndef LOADER_REPORT_H
#define LOADER_REPORT_H

#include "loader/session.h"

/* Prints the module's queued errors and notices, after the output that came before them.
 * Returns true if there was an error among them. */
bool report_messages(struct session *session);

/* Accounts for every hit and record of a finished run, and for the command's end. */
void report_totals(struct session *session);

#endif
