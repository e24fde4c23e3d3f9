/* Expands tapsets/syscalls/types.  Define the macros that you need, and include this:
 *
 *   TYPE(name, width, method, format, first, count)  `first` and `count` pick out its constants
 *   CONSTANT(text, offset, value, mask)  `offset` counts the earlier texts and their NULs
 *   SHIFTED(text, offset, value, mask, shift)  by default, a CONSTANT of the shifted value
 *   UNSHOWN(text, value)  a constant of no type
 */
#ifndef TYPE
#define TYPE(name, width, method, format, first, count)
#endif
#ifndef CONSTANT
#define CONSTANT(text, offset, value, mask)
#endif
#ifndef SHIFTED
#define SHIFTED(text, offset, value, mask, shift)                                                  \
	CONSTANT(text, offset, (0U + value) << shift, mask)
#endif
#ifndef UNSHOWN
#define UNSHOWN(text, value)
#endif

#include "../providers/arch/x86_64/syscall_types.def"

#undef TYPE
#undef CONSTANT
#undef SHIFTED
#undef UNSHOWN
