/* Patterns as the shell writes them. */
#ifndef COMMON_TEXT_GLOBS_H
#define COMMON_TEXT_GLOBS_H

#include "common/base/arena.h"

#define GLOBS_MOST_CHOICES 4096

/* What the groups such as {a,b} multiply out to.  Empty if that is more than the most. */
text_list glob_choices(struct arena *arena, const char *glob);

/* The same pattern as part of a regular expression, in which `any` stands for one character. */
const char *glob_as_regex(struct arena *arena, const char *glob, const char *any);

#endif
