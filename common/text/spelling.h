/* Suggestions for a name that may be misspelt. */
#ifndef COMMON_TEXT_SPELLING_H
#define COMMON_TEXT_SPELLING_H

#include "common/base/arena.h"

/* "; did you mean 'a' or 'b'?" for the candidates nearest to name, or "" if none is near. */
const char *did_you_mean(struct arena *arena, const char *name, const text_list *candidates);

#endif
