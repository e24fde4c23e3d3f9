/* Takes a unit from its text to the intermediate form.  passes.c lists the steps in order. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "translator/ir/ir.h"
#include "translator/unit/unit.h"

void unit_open(struct unit *u, struct arena *arena, struct diagnostics *diag, struct kernel *kernel,
	       const struct settings *settings);
void unit_close(struct unit *u);

/* Pass 1, for the script and for each -E. */
bool unit_parse(struct unit *u, const char *name, const char *bytes, size_t length);

/* Pass 2. */
bool unit_elaborate(struct unit *u);

/* Pass 3, as far as the back end.  It sets u->program. */
bool unit_translate(struct unit *u);

/* What -p2 prints. */
void unit_describe(const struct unit *u, struct buffer *out);

/* -l and -L: appends a sorted line for each probe point that the unit's one probe matches. */
bool unit_list_points(struct unit *u, bool with_variables, struct buffer *out);

/* --dump-probe-types, --dump-probe-aliases and --dump-functions. */
void unit_dump_probe_types(struct unit *u, struct buffer *out);
void unit_dump_aliases(struct unit *u, struct buffer *out);
void unit_dump_functions(struct unit *u, struct buffer *out);

#endif
