/* The names of C++ and Rust symbols, as their sources spell them. */
#ifndef COMMON_DEMANGLE_H
#define COMMON_DEMANGLE_H

#include "common/arena.h"

/* A name with its scopes and without its parameters; NULL for any other symbol. */
const char *demangled(struct arena *arena, const char *symbol);

/* The same for Rust alone, in either of its schemes.  A function's own type arguments are left
 * out, as the older scheme does not have them. */
const char *demangled_rust(struct arena *arena, const char *symbol);

#endif
