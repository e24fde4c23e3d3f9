/* Who may read the pages of --metrics: root and the invoking user on this machine, and whoever
 * sends the token. */
#ifndef LOADER_METRICS_ACCESS_H
#define LOADER_METRICS_ACCESS_H

#include "common/base/arena.h"

/* How stap gives a loader the token, since any user can read a command line. */
#define ACCESS_TOKEN_VARIABLE "SPILE_METRICS_TOKEN"

struct access {
	const char *token; /* or NULL */
	bool is_public;
};

/* Each says why it returns NULL.  The second removes the variable, lest a command inherit it. */
const char *access_token_in_file(struct arena *arena, const char *path);
const char *access_token_in_variable(struct arena *arena, const char *name);

/* Whether the flags that were given agree; if not, it says why. */
bool access_is_sound(const struct access *access, bool serves_metrics);

/* `authorization` is the value of that header, or NULL. */
bool access_allows(const struct access *access, int connection, const char *authorization);

#endif
