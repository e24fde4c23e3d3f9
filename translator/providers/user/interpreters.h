/* What the providers for interpreted languages share. */
#ifndef PROVIDERS_USER_INTERPRETERS_H
#define PROVIDERS_USER_INTERPRETERS_H

#include "translator/providers/user/user.h"

/* interpreters.c */

/* The target's first marker of that name, or NULL. */
const struct marker *marker_named(struct resolution *r, const struct user_target *target,
				  const char *name);

/* The same resolution with another point, for functions that would act on the real one's .return.
 * Its sites are to be given back with adopt_sites(), which names them after the real point. */
struct resolution resolution_aside(const struct resolution *r);
void adopt_sites(struct resolution *r, const struct resolution *aside);

struct expr *text_matches(struct unit *u, struct expr *text, const char *regex);

/* Either may be NULL. */
struct expr *joined(struct unit *u, enum op op, struct expr *left, struct expr *right);

/* hotspot.c */

/* libjvm.so, of the point's java(PID), of -c or -x, or else of the `java` in $PATH. */
target_list jvm_targets(struct resolution *r);

/* See stp_java.h.  NULL if the JVM does not give them all. */
const char *jvm_facts(struct unit *u, const struct dbg_site *code);

#endif
