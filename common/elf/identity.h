/* What tells one build of a program from another.  A probe is an offset into a file, and in any
 * other build it could fall inside an instruction. */
#ifndef COMMON_ELF_IDENTITY_H
#define COMMON_ELF_IDENTITY_H

#include "common/base/arena.h"

/* The ELF file's build id in hex, or "sum-" and a hash of all its bytes if it has none.  NULL if it
 * cannot be read. */
const char *file_identity(struct arena *arena, int fd);
const char *file_build_id(struct arena *arena, int fd); /* or NULL */

#endif
