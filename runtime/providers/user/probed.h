/* The registers and stack of a probed program.  Context: the probed thread. */
#ifndef STP_PROVIDERS_USER_PROBED_H
#define STP_PROVIDERS_USER_PROBED_H

#include "compat/basics.h"

/* From the back end.  The first gives 0 if it cannot be read; in a module it may sleep. */
u64 stp_user_word(u64 address, u32 size);
u64 stp_own_thread_pointer(void);

#include "cpu/uprobe.h"

#endif
