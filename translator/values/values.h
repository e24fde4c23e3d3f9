/* Values of the probed code: $variables, ->, @cast, @var, @defined, @entry and their kin.
 *
 * In: names are bound, and plainly dead code is gone.
 * Out: none of the kinds from EXPR_CONTEXT to EXPR_MACHINE is left.  A value that cannot be read
 * is an EXPR_INVALID, and @defined() is the number 0 or 1.  The caller folds branches, binds names
 * again and reports what is still invalid. */
#ifndef VALUES_VALUES_H
#define VALUES_VALUES_H

#include "translator/providers/provider.h"

/* The handler is a fresh copy for this one site. */
void values_lower_handler(struct unit *u, struct handler *h, const struct site *site);

/* Does nothing the second time, so a handler's lowering may call it to learn a result's type. */
void values_lower_function(struct unit *u, struct function *f);

/* For -L: adds "$name:type" for each variable that can be read at the site. */
void values_list(struct unit *u, const struct site *site, text_list *out);

/* The same, but only what is the site's own: an entry has no locals, a return only $return, and
 * a marker only its arguments. */
void values_list_own(struct unit *u, const struct site *site, text_list *out);

#endif
