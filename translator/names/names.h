/* Ties the names in code to the variables, functions and constants that they stand for. */
#ifndef NAMES_NAMES_H
#define NAMES_NAMES_H

#include "translator/unit/global.h"

/* bind.c */
void bind_handler(struct unit *u, struct handler *h);
void bind_function(struct unit *u, struct function *f);	  /* only the first call does anything */
void rebind_function(struct unit *u, struct function *f); /* for names that a pass has added */
void bind_stmt(struct unit *u, struct scope *scope, struct stmt *s); /* adds to the scope */
struct variable *scope_find(const struct scope *scope, const char *name);

/* constants.c: names such as EINVAL.  The first is for a body that has just been bound, before
 * anything is pruned from it; the second for a global whose uses have been counted. */
void replace_constants(struct unit *u, struct scope *scope, struct stmt *body);
void initialise_constant(struct unit *u, struct global *global);

#endif
