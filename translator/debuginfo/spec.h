/* How a probe point names code: NAME, NAME@FILE or NAME@FILE:LINES.  See dbg_find_functions(). */
#ifndef DEBUGINFO_SPEC_H
#define DEBUGINFO_SPEC_H

#include "common/base/arena.h"

struct line_range {
	uint32_t first, last;
	bool is_relative;
};

struct spec {
	const char *name;
	const char *file; /* or NULL */
	VEC(struct line_range) lines;
};

bool spec_parse(struct arena *arena, const char *text, struct spec *spec, const char **why);

#endif
