/* A provider is one kind of probe point.  Its other half is a struct stp_part in the runtime. */
#ifndef PROVIDERS_PROVIDER_H
#define PROVIDERS_PROVIDER_H

#include "runtime/include/stp_site.h"
#include "translator/unit/unit.h"

/* One thing that a probe point resolves to.  It becomes a struct stp_site. */
struct site {
	const struct provider *provider;
	struct stp_at at;	     /* of the provider's kind; resolve() fills in the rest */
	const char *point;	     /* pp(), and what -l lists: kernel.function("vfs_read") */
	const char *name;	     /* pn(); set by the caller of resolve() */
	const char *function;	     /* ppfunc(), or NULL */
	uint32_t flags;		     /* enum stp_site_flag */
	const struct dbg_site *code; /* what its $variables are read from, or NULL */
	const void *data;	     /* the provider's own */
	int64_t order;		     /* a part gets its sites by this, then in script order */
	expr_list constants;	     /* set when handlers are merged */
};

struct resolution {
	struct unit *unit;
	const struct provider *provider;
	const struct probe_point *point; /* fits one of the patterns, and has no `*` in its names */
	bool by_wildcard;		 /* a `*` chose a component on the way to it */
	site_list sites;
	const char *failure;   /* the cause and the remedy, if there are no sites */
	struct expr *filter;   /* if set, the handler runs only when this holds */
	struct stmt *prologue; /* if set, it comes before those of aliases */
};

enum phase {
	PHASE_HOT,   /* runs whenever the probed code does, on any CPU */
	PHASE_COLD,  /* runs now and then, as timers do, and may make hot handlers wait */
	PHASE_ALONE, /* runs while no other handler can, and may sleep: begin, end and error */
};

struct provider {
	/* Ended by NULL.  Arguments are spelled (string) or (number), and brackets hold optional
	 * components: "kernel.function(string)[.call]", "timer.ms(number)[.randomize(number)]". */
	const char *const *patterns;
	enum stp_at_kind kind;
	enum phase phase;

	/* Adds sites, or sets failure.  A point that is wrong in itself, so that `?` should not
	 * excuse it, is reported with diag() instead. */
	void (*resolve)(struct resolution *r);

	/* Optional, for $variables that debug information does not describe.  Names come without
	 * the `$`.  An EXPR_CAST around the result types it for `->`.  NULL means no such name.
	 * read_variable() is also asked for "@call:NAME", to stand in for a call with no arguments.
	 * A write to a string gives a long, and the string is read back only if it is wanted. */
	void (*list_variables)(struct unit *u, const struct site *site, text_list *names);
	void (*list_extras)(struct unit *u, const struct site *site,
			    text_list *names); /* for -L alone */
	struct expr *(*read_variable)(struct unit *u, const struct site *site, const char *name,
				      struct span span);
	struct expr *(*write_variable)(struct unit *u, const struct site *site, const char *name,
				       struct expr *value);
};

/* Each folder of providers lists its own, ended by NULL. */
extern const struct provider *const script_providers[];
extern const struct provider *const kernel_providers[];
extern const struct provider *const user_providers[];

/* Adds a site whose `point` is the text of r->point. */
struct site *resolution_add(struct resolution *r);
void resolution_fail(struct resolution *r, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first component of that name, or NULL; and its argument, or `otherwise`. */
const struct component *point_find(const struct probe_point *point, const char *name);
const char *point_string(const struct probe_point *point, const char *name, const char *otherwise);
int64_t point_number(const struct probe_point *point, const char *name, int64_t otherwise);

#endif
