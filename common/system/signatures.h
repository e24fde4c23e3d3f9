/* Whether the running kernel insists on signed modules, and what a user can do about it. */
#ifndef COMMON_SYSTEM_SIGNATURES_H
#define COMMON_SYSTEM_SIGNATURES_H

#include "common/base/arena.h"

/* The mode is "integrity" or "confidentiality". */
bool is_locked_down(const char *mode);

/* The setting that makes it insist, as a clause such as "it is locked down (...)"; or NULL. */
const char *signatures_required(void);

/* How to make a key, enrol it and use it: indented lines, each after a newline. */
extern const char signatures_steps[];

/* The cause and the remedy, if a signature explains why loading failed with `error`; or NULL. */
const char *signatures_refusal(struct arena *arena, bool is_signed, int error);

#endif
