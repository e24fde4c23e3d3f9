/* What derive.c hands to assemble.c: the way by which each of a probe's handlers was reached. */
#ifndef EXPAND_ASSEMBLE_H
#define EXPAND_ASSEMBLE_H

#include "translator/expand/expand.h"

/* One step from the user's point towards a provider. */
struct link {
	const struct link *outer;
	const struct probe *alias; /* NULL for the user's own point */
	const struct expr *condition;
	const char *name;   /* pn(), or as much of it as aliases have settled */
	bool name_is_open;  /* it lacks a suffix that still had a wildcard */
	uint32_t name_from; /* then, the component of this step's point at which that starts */
	bool optional;	    /* this step's point or an outer one */
	unsigned depth;
	bool by_wildcard; /* at this step or an outer one */
};

/* What a handler's body is made from, once it is known that there is room for them all. */
struct recipe {
	struct handler *handler;
	const struct link *link;
	const struct expr *filter;
	const struct stmt *prologue;
};

typedef VEC(struct recipe) recipe_list;

void assemble_handlers(struct unit *u, const struct probe *probe, const recipe_list *recipes,
		       handler_list *out);

/* monitor.c: under --monitor, what holds while the handler's site is switched on; else NULL. */
struct expr *monitor_switch(struct unit *u, struct handler *h);

/* Once, when all else has been reached: adds the probes by which the loader asks and steers.
 * Returns whether it did. */
bool monitor_add_probes(struct unit *u);

#endif
