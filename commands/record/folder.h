/* The folder of -o.  Whatever fails says why. */
#ifndef COMMANDS_RECORD_FOLDER_H
#define COMMANDS_RECORD_FOLDER_H

#include "common/base/base.h"

#define SNAPSHOT_PREFIX "snapshot-"

/* Whether a trace may go there: it is missing or empty, or holds only a trace that `may_replace`
 * lets go. */
bool folder_check(const char *path, bool may_replace);

bool folder_is_empty(const char *path); /* or missing */

/* Removes the trace in it, and nothing else. */
bool folder_clear(const char *path);

#endif
