/* The definitions that a script can name: its own, and those of the tapsets.  A tapset file is
 * parsed when a name that it defines is looked up, and joins the unit when live code uses it.
 *
 * Code sees what is private to its own file, then the user's definitions, then the tapsets'.  The
 * standard tapsets see only each other, so no name that a user picks can break them. */
#ifndef LIBRARY_LIBRARY_H
#define LIBRARY_LIBRARY_H

#include "translator/library/outline.h"
#include "translator/unit/global.h"

void library_open(struct unit *u);

/* Takes in one of the user's scripts. */
void library_add_script(struct unit *u, struct script *script);

/* Makes a parsed file part of the unit, with its probes and its embedded C. */
void library_use(struct unit *u, const struct source *source);

/* `from` is the file that has the name in it.  NULL if there is none. */
struct global *library_global(struct unit *u, const struct source *from, const char *name);
struct overloads *library_functions(struct unit *u, const struct source *from, const char *name,
				    uint32_t arity);

/* Parses the files with an alias that the point may name, which adds them to u->points. */
void library_load_aliases(struct unit *u, const struct probe_point *point);

/* Every function of that name, whatever its arity. */
typedef VEC(struct function *) function_list;
function_list library_namesakes(struct unit *u, const char *name);

/* The names of one kind, the user's included. */
text_list library_names(struct unit *u, enum name_kind kind);

/* Parses every file, and returns them. */
typedef VEC(const struct script *) script_list;
script_list library_load_all(struct unit *u);

/* For syntax_env.find_macro. */
void library_find_macro(void *unit, const char *name);

#endif
