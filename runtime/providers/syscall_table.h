/* Expands the table of system calls.  Define the macros that you need, and include this:
 *
 *   CALL(name)                one for each call, in the order of their rows
 *   NATIVE(name, number)      its number
 *   COMPAT(name, number)      a number at the 32-bit entry
 *   SOCKETCALL(name, number)  its first argument to the 32-bit socketcall()
 *   IPC(name, number)         and to ipc()
 *   SIGNATURE(name, result, a, b, c, d, e, f)  the types of its result and its parameters
 */
#ifndef CALL
#define CALL(name)
#endif
#ifndef NATIVE
#define NATIVE(name, number)
#endif
#ifndef COMPAT
#define COMPAT(name, number)
#endif
#ifndef SOCKETCALL
#define SOCKETCALL(name, number)
#endif
#ifndef IPC
#define IPC(name, number)
#endif
#ifndef SIGNATURE
#define SIGNATURE(name, result, a, b, c, d, e, f)
#endif

#include "arch/x86_64/syscalls.def"

#undef CALL
#undef NATIVE
#undef COMPAT
#undef SOCKETCALL
#undef IPC
#undef SIGNATURE
