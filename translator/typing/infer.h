/* What infer.c offers to settle.c. */
#ifndef TYPING_INFER_H
#define TYPING_INFER_H

#include "translator/typing/typing.h"

/* Joins the types that must be the same, and reports those that clash. */
void infer_routine(struct unit *u, const struct routine *routine);

/* Then lets the user's code as it was written give types to what live code left open. */
void infer_from_dead_code(struct unit *u);

/* The one that stands for its set. */
struct typing *typing_root(struct typing *t);

/* What a message calls e. */
const char *type_subject(struct unit *u, struct expr *e);

#endif
