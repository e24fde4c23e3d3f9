/* What the unwinder asks about the current thread in user mode.  Context: any. */
#ifndef STP_SYMBOLS_THREAD_H
#define STP_SYMBOLS_THREAD_H

#include "compat/basics.h"
#include "stp_context.h"

/* Tells a process from any other, and from itself before an exec.  0 for a kernel thread. */
u32 stp_current_process(void);

/* Its struct pt_regs; NULL for a task with no user side.  Context: a handler. */
const u64 *stp_user_frame(struct stp_context *c);

u64 stp_stack_start(void); /* of the process's first thread */

/* A word of the auxiliary vector that the process was started with. */
#define STP_AUX_WORDS 40
u64 stp_aux_word(u32 index);

bool stp_read_user_word(u64 address, u32 size, u64 *word);

/* A probed instruction runs from a copy.  This gives the address of the original. */
u64 stp_undo_step(u64 address);

/* Another tracer's return probe puts the kernel's trampoline, which starts a page, in place of the
 * return address in a slot.  This gives the real one. */
u64 stp_undo_return_probe(u64 address, u64 slot);

#define STP_MOST_RETURN_PROBES 64 /* the kernel's limit for a task */

#endif
