/* .callee() and .callees(), as far as they are the same in the kernel and in programs. */
#ifndef PROVIDERS_KERNEL_CALLEES_H
#define PROVIDERS_KERNEL_CALLEES_H

#include "translator/providers/kernel/kernel.h"

/* Each of the patterns, after a way to name a function. */
#define CALLEE_PATTERNS(each)                                                                      \
	each(".callee(string)[.call]"), each(".callee(string).return"), each(".callees"),          \
		each(".callees(number)")

/* A site's `data`: a function that is called, and the ways to it that count. */
struct callee {
	struct dbg_site *code;
	const char *label; /* for its point: function("caller").callee("name") */
	bool is_always_wanted;
	VEC(dbg_address_list) ways; /* each has return addresses, outermost first */
};

typedef VEC(struct callee *) callee_list;

/* Those in the object that the point asks for.  It sets the filter, and the failure. */
callee_list find_callees(struct resolution *r, struct dbg_object *object);

/* The read_variable() of a provider that has used it. */
struct expr *read_callee_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span);

#endif
