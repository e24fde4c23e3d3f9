/* The outlines of the standard tapsets, kept in the cache so that a run need not read them all. */
#ifndef LIBRARY_OUTLINE_CACHE_H
#define LIBRARY_OUTLINE_CACHE_H

#include "translator/library/outline.h"

struct outline_entry {
	uint32_t file; /* an index into the paths */
	enum name_kind kind;
	const char *name;
};

typedef VEC(struct outline_entry) outline_list;

/* What the files define, in their order.  One that cannot be read may define anything. */
outline_list outlines_of(struct arena *arena, const text_list *paths);

#endif
