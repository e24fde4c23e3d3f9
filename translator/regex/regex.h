/* Compiles a POSIX extended regular expression for stp_regex_match(). */
#ifndef REGEX_REGEX_H
#define REGEX_REGEX_H

#include "common/base/arena.h"

struct regex_program {
	VEC(uint32_t) words;
};

/* Returns NULL, or what is wrong with the pattern and where. */
const char *regex_compile(struct arena *arena, const char *pattern, struct regex_program *program);

#endif
