/* The names of C++ and Rust symbols, as their sources spell them. */
#ifndef COMMON_ELF_DEMANGLE_H
#define COMMON_ELF_DEMANGLE_H

#include "common/base/arena.h"

/* A name with its scopes and without its parameters; NULL for any other symbol.  A Rust function's
 * own type arguments are left out, so that it has one name in both of Rust's schemes. */
const char *demangled(struct arena *arena, const char *symbol);

/* The same with its parameters, as in "shop::price(char const*)"; NULL unless it is C++. */
const char *demangled_signature(struct arena *arena, const char *symbol);

#endif
