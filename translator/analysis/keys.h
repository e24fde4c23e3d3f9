/* Which keys of an array can be worked out before they are used, so that their shard can be locked
 * with a handler's other locks. */
#ifndef ANALYSIS_KEYS_H
#define ANALYSIS_KEYS_H

#include "translator/unit/global.h"

/* Of one body: how many of each variable's writes come before it can have taken its locks. */
struct early_writes {
	const struct stmt *body;
	uint32_t count;
};

/* Adds those of a body to `writes`, which is indexed by the variables' ids. */
void count_early_writes(struct unit *u, struct early_writes *writes, struct stmt *body);

/* `keys` is an EXPR_INDEX or an EXPR_IN.  Gives the first of its keys that could change once the
 * body has taken its locks, or NULL. */
const struct expr *first_late_key(const struct early_writes *writes, const struct stmt *body,
				  const struct expr *keys);

/* Whether they are the same in every routine of a hit, as tid() is. */
bool keys_hold_throughout(const struct expr *keys);

bool same_keys(const struct expr *a, const struct expr *b);

#endif
