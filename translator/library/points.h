/* The tree of probe point names: the providers' patterns, and the aliases parsed so far. */
#ifndef LIBRARY_POINTS_H
#define LIBRARY_POINTS_H

#include "translator/providers/provider.h"

struct point_node {
	const char *name;
	enum type argument;    /* TYPE_UNKNOWN for none */
	struct table children; /* by spelling: "function(string)" */
	const struct provider *provider;
	VEC(const struct probe *) aliases;
};

void points_open(struct unit *u);
void points_add_alias(struct unit *u, const struct probe *alias);

/* Whether any pattern or alias starts with this name. */
bool points_know(struct unit *u, const char *name);

/* How a component is spelled in a pattern. */
const char *component_spelling(struct arena *arena, const struct component *component);

/* The providers' patterns, with their optional components multiplied out. */
text_list points_patterns(struct unit *u);

#endif
