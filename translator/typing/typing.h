/* The steps that give each variable its shape and its type.  Each reports its own errors. */
#ifndef TYPING_TYPING_H
#define TYPING_TYPING_H

#include "translator/unit/global.h"

/* usage.c */
void check_usage(struct unit *u);
const char *near_variable(struct unit *u, const struct scope *scope, const char *name);

/* infer.c, then settle.c */
void infer_types(struct unit *u);
void infer_handler(struct unit *u, struct handler *h); /* for one added afterwards */

/* statistics.c */
void lay_out_statistics(struct unit *u);

/* display.c: an end probe that prints the globals which nothing reads. */
void display_unread_globals(struct unit *u);

#endif
