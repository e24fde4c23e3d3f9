/* The kernel's own unwinder, on x86-64.  Context: any. */
#ifndef STP_SYMBOLS_ARCH_KERNEL_H
#define STP_SYMBOLS_ARCH_KERNEL_H

#include <asm/unwind.h>

/* Whether code at that address is the kernel's own: a quick way to tell that it is no module's. */
static __always_inline bool arch_is_in_image(unsigned long address)
{
	return address - __START_KERNEL_map < KERNEL_IMAGE_SIZE;
}

/* Calls `take` for each frame, until it returns false: from `regs`, or else from where `task` is.
 * Returns false if the unwinder lost its way. */
static __always_inline bool arch_walk_kernel(struct unwind_state *state, struct task_struct *task,
					     struct pt_regs *regs, bool at_entry,
					     bool (*take)(void *, unsigned long, bool), void *data)
{
	if (regs && !take(data, regs->ip, false))
		return true;

	/* The frame pointer is still the caller's, so following it would miss the caller. */
	if (!IS_ENABLED(CONFIG_UNWINDER_ORC) && regs && at_entry &&
	    !take(data, *(unsigned long *)regs->sp, true))
		return true;
	for (unwind_start(state, task, regs, NULL); !unwind_done(state); unwind_next_frame(state)) {
		struct pt_regs *interrupted = unwind_get_entry_regs(state, NULL);
		unsigned long address;

		if (interrupted && user_mode(interrupted))
			return true;
		address = unwind_get_return_address(state);
		if (!address)
			return false;
		if (!take(data, address, !interrupted))
			return true;
	}
	return !unwind_error(state);
}

#endif
