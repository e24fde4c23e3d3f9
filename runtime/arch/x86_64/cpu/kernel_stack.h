/* The kernel's own unwinder, on x86-64.  Context: any. */
#ifndef STP_CPU_KERNEL_STACK_H
#define STP_CPU_KERNEL_STACK_H

#include <asm/unwind.h>

#include "compat/kprobes.h"
#include "cpu/frames.h"
#include "symbols/caught.h"

typedef struct unwind_state arch_unwind_state;

/* Whether code at that address is the kernel's own: a quick way to tell that it is no module's. */
static __always_inline bool arch_is_in_image(unsigned long address)
{
	return address - __START_KERNEL_map < KERNEL_IMAGE_SIZE;
}

static __always_inline enum stp_call_kind arch_judge_kernel_slot(void *frame, u64 slot)
{
	unsigned long address;

	if (!stp_try_read(&address, slot, sizeof(address), false) ||
	    address - __START_KERNEL_map >= MODULES_END - __START_KERNEL_map)
		return STP_CALL_NONE;
	return stp_bare_call_before(frame, address);
}

/* The unwinder has left this frame by its frame pointer, which may have been a caller's.  Takes the
 * frames that it has then skipped, and returns whether it can be followed further. */
static __always_inline bool arch_take_skipped(struct stp_bare_frame *left, bool at_entry,
					      stp_frame_taker *take, void *data)
{
	for (;; at_entry = false) {
		arch_start_frame(left);
		if (!at_entry && !arch_find_caller(left, arch_judge_kernel_slot, left))
			return false;
		if (left->fp_slot && left->fp_slot == left->fp)
			return true;
		if (!stp_try_read(&left->ip, left->return_slot, sizeof(left->ip), false) ||
		    !take(data, left->ip, true) || left->fp_slot)
			return false;
		left->sp = left->caller_sp;
		left->after_call = true;
	}
}

/* Notes the frame that the unwinder is about to leave.  Its ip is 0 if nothing can be skipped: with
 * no ORC, the kernel is built to have a frame at every call. */
static __always_inline void arch_note_frame(struct stp_bare_frame *left, struct unwind_state *state,
					    const struct pt_regs *regs)
{
	left->after_call = !regs;
	left->ip = regs ? regs->ip : 0;
	left->sp = regs ? regs->sp : 0;
	left->fp = regs && (!state || !IS_ENABLED(CONFIG_UNWINDER_ORC)) ? regs->bp : 0;
#ifdef CONFIG_UNWINDER_ORC
	if (state) {
		left->ip = state->ip;
		left->sp = state->sp;
		left->fp = state->bp;
	}
#endif
}

static __always_inline unsigned long x86_return_slot(const struct unwind_state *state)
{
#ifdef CONFIG_UNWINDER_ORC
	return state->sp - sizeof(long);
#elif defined(CONFIG_UNWINDER_FRAME_POINTER)
	return (unsigned long)(state->bp + 1);
#else
	return 0;
#endif
}

/* Calls `take` for each frame, until it returns false: from `regs`, or else from where `task` is.
 * Returns whether that reached the outermost frame.  `left` is room to work in. */
static __always_inline bool arch_walk_kernel(struct unwind_state *state,
					     struct stp_bare_frame *left, struct task_struct *task,
					     struct pt_regs *regs, bool at_entry,
					     stp_frame_taker *take, void *data)
{
	if (regs && !take(data, regs->ip, false))
		return false;
	left->word = sizeof(long);
	left->is_user = false;
	arch_note_frame(left, NULL, regs);
	for (unwind_start(state, task, regs, NULL); !unwind_done(state); unwind_next_frame(state)) {
		struct pt_regs *interrupted = unwind_get_entry_regs(state, NULL);
		unsigned long address;

		if (STP_RETURNS_ARE_HIDDEN && !interrupted)
			state->ip = stp_uncaught(x86_return_slot(state), state->ip);
		address = unwind_get_return_address(state);

		/* Where code has no ORC, as BPF's has not, the unwinder sets `error` and goes on.
		 */
		if (state->error ||
		    (!IS_ENABLED(CONFIG_UNWINDER_ORC) && left->ip && !interrupted)) {
			if (!left->ip || !arch_take_skipped(left, at_entry, take, data))
				return false;
			state->error = false;
		}
		if (interrupted && user_mode(interrupted))
			return true;
		if (!address || !take(data, address, !interrupted))
			return false;
		arch_note_frame(left, state, interrupted);
		at_entry = false;
	}
	return !unwind_error(state);
}

#endif
