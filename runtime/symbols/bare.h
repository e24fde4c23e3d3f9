/* Finds the caller of code that has no unwind table.  Context: any.
 *
 * The frame pointer leads to it only if this function has set that up.  A leaf, a stub, or any
 * function in its first or last instructions still has its caller's, which would skip the caller.
 * Its return address is then on the stack below the frame pointer; but so may stale ones be.  When
 * there is one, the code is followed to its return, to see where that takes its address from. */
#ifndef STP_SYMBOLS_BARE_H
#define STP_SYMBOLS_BARE_H

#include "stp_values.h"
#include "arch/x86_64/instructions.h"

#define STP_BARE_PATHS 40
#define STP_BARE_JUMPS 128
#define STP_BARE_WINDOW 128
#define STP_BARE_MOST_WORDS 256

/* Addresses on the stack, here and below, are 0 if they are not known. */
struct stp_bare_path {
	u64 ip, sp, fp;
	u64 fp_stored; /* where this path has put the first frame pointer */
	u64 fp_slot;   /* where it has taken another from */
	u64 call_sp;   /* the highest at any of its calls */
	u8 has_just_called;
	u8 may_overrun; /* it has made no jump since a call, which may never return */
	u8 is_doubtful; /* padding followed a call, as it would at the end of a function */
};

struct stp_bare_frame {
	/* Given */
	u64 ip, sp, fp;
	u32 word;
	u8 is_user, after_call;

	/* Found: where the caller's are.  With no fp_slot, the frame pointer has not changed. */
	u64 return_slot, fp_slot;

	/* Private */
	u8 uses_frame;
	u32 path_count, jump_count, window_size;
	u64 window_start;
	struct stp_bare_path paths[STP_BARE_PATHS];
	u32 jumps[STP_BARE_JUMPS];
	u8 window[STP_BARE_WINDOW + ARCH_CODE_ROOM];
};

enum stp_bare_exit {
	STP_EXIT_NONE,
	STP_EXIT_JUMP, /* through a pointer: to another function, or only to a case of a switch */
	STP_EXIT_RETURN,
};

/* Sets the two slots, unless it finds no way out. */
enum stp_bare_exit stp_bare_follow(struct stp_bare_frame *frame);

/* For an address in code.  One that cannot be read counts as following a call. */
enum stp_call stp_bare_call_before(const struct stp_bare_frame *frame, u64 address);

/* What call the word in a slot would return from, if any. */
typedef enum stp_call stp_bare_judge(void *data, u64 slot);

STP_INLINE int stp_bare_take_frame(struct stp_bare_frame *frame)
{
	frame->fp_slot = frame->fp;
	frame->return_slot = frame->fp + frame->word;
	return 1;
}

/* Sets the two slots, or returns 0 if the caller cannot be known. */
STP_INLINE int stp_bare_find_caller(struct stp_bare_frame *frame, stp_bare_judge *judge, void *data)
{
	u64 own_slot = frame->fp + frame->word, word = 0;
	int is_clear = frame->fp - frame->sp <= (u64)STP_BARE_MOST_WORDS * frame->word;
	int is_linked = frame->fp >= frame->sp && judge(data, own_slot);
	enum stp_bare_exit exit;
	enum stp_call call;

	for (u64 slot = frame->sp; is_clear && slot < own_slot; slot += frame->word)
		is_clear = !judge(data, slot);
	if (is_clear && is_linked)
		return stp_bare_take_frame(frame);
	exit = stp_bare_follow(frame);
	if (exit && frame->fp && frame->fp_slot == frame->fp)
		return 1;

	/* An interpreter's routines are called through a table, and work in the caller's frame. */
	call = exit ? judge(data, frame->return_slot) : STP_CALL_NONE;
	if (call && (exit == STP_EXIT_RETURN || !frame->uses_frame || call == STP_CALL_INDIRECT))
		return 1;
	if (is_linked && frame->uses_frame && exit != STP_EXIT_RETURN)
		return stp_bare_take_frame(frame);

	/* A coroutine's first function returns to code that never called it. */
	if (is_clear && stp_try_read(&word, (s64)frame->fp, frame->word, frame->is_user) && !word)
		return stp_bare_take_frame(frame);
	return 0;
}

#endif
