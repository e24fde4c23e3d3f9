/* Expands tapsets/syscalls/types.  Define the macros that you need, and include this:
 *
 *   TYPE(name, width, method, format, first, count)  `first` and `count` pick out its constants
 *   CONSTANT(text, offset, value, mask)  `offset` counts the earlier texts and their NULs
 */
#ifndef TYPE
#define TYPE(name, width, method, format, first, count)
#endif
#ifndef CONSTANT
#define CONSTANT(text, offset, value, mask)
#endif

#include "cpu/syscall_types.def"

#undef TYPE
#undef CONSTANT
