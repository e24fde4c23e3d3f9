/* What the loader says of a run, on standard error. */
#ifndef LOADER_SESSION_REPORT_H
#define LOADER_SESSION_REPORT_H

#include "loader/session/session.h"

/* Prints the module's queued errors and notices, after the output that came before them.
 * Returns true if there was an error among them. */
bool report_messages(struct session *session);

/* On attaching: what a run has lost, of which `overwritten` records since its last loader left. */
void report_absence(struct session *session, uint64_t overwritten);

/* Records that were lost, by any cause. */
uint64_t report_dropped(const struct stp_status *status);

/* The word for an enum stp_skip in --json and --metrics. */
const char *report_skip_name(int cause);

/* If a limit ended the run, a sentence that says what that means for its output; or NULL. */
const char *report_incompleteness(const struct stp_status *status);

/* Accounts for every hit and record of a finished run, and for the command's end. */
void report_totals(struct session *session);

#endif
