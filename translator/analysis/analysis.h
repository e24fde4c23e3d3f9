/* The steps that learn what typed code does, for lowering to act on. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "translator/unit/global.h"

/* exports.c */
void export_globals(struct unit *u);

/* effects.c and sharing.c */
void find_effects(struct unit *u);
void choose_sharing(struct unit *u);

/* contention.c */
struct early_writes;
void explain_contention(struct unit *u, const struct early_writes *early_writes);

/* origins.c: which strings hold traced text. */
void find_origins(struct unit *u);
const char *print_origins(struct unit *u, const struct expr *print); /* one for each conversion */

#endif
