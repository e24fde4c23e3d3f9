/* Finds the names that a tapset file defines, many times faster than parsing it would.  Both sides
 * of a conditional count, so a name may be reported that the parser then drops. */
#ifndef LIBRARY_OUTLINE_H
#define LIBRARY_OUTLINE_H

#include "common/base/arena.h"

enum name_kind {
	NAME_FUNCTION,
	NAME_GLOBAL,
	NAME_ALIAS, /* with its dots; a brace group and what follows it become `*` */
	NAME_MACRO,
	NAME_ANY, /* a macro is used at top level, so the file may define anything */
};

typedef void outline_found(void *data, enum name_kind kind, const char *name, size_t length);

/* The text ends with a NUL. */
void outline_scan(const char *text, outline_found *found, void *data);

#endif
