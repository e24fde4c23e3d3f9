/* Finds the caller of code that has no unwind table.  Context: any.
 *
 * The frame pointer leads to it only if this function has set that up.  A leaf, a stub, or any
 * function in its first or last instructions still has its caller's, which would skip the caller.
 * Its return address is then on the stack below the frame pointer; but so may stale ones be.  When
 * there is one, the code is followed to its return, to see where that takes its address from.
 * Each CPU's frames.h has the rest. */
#ifndef STP_SYMBOLS_BARE_H
#define STP_SYMBOLS_BARE_H

#include "stp_values.h"
#include "cpu/instructions.h"

#define STP_BARE_PATHS 40
#define STP_BARE_JUMPS 128
#define STP_BARE_WINDOW 128
#define STP_BARE_MOST_WORDS 256

/* Addresses on the stack, here and below, are 0 if they are not known. */
struct stp_bare_path {
	u64 ip, sp, fp;
	u64 fp_stored;		/* where this path has put the first frame pointer */
	u64 fp_slot;		/* where it has taken another from */
	u64 call_sp;		/* the highest at any of its calls */
	u64 lr_stored, lr_slot; /* as for fp, where calls use a link register */
	u8 has_lost_lr;
	u8 has_just_called;
	u8 may_overrun; /* it has made no jump since a call, which may never return */
	u8 is_doubtful; /* padding followed a call, as it would at the end of a function */
};

struct stp_bare_frame {
	/* Given */
	u64 ip, sp, fp, lr;
	u32 word;
	u8 is_user, after_call;

	/* Found: where the caller's are.  With no return_slot, its address is in the link register.
	 * With no fp_slot, the frame pointer has not changed. */
	u64 return_slot, fp_slot, caller_sp;

	/* Private */
	u8 uses_frame, has_yet_to_save_lr, makes_calls;
	u8 has_no_record; /* it takes lr back without fp, which is then a caller's */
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

enum stp_bare_outcome {
	STP_PATH_GOES_ON,
	STP_PATH_IS_LOST,
	STP_PATH_JUMPS_AWAY,
	STP_PATH_RETURNS
};

STP_INLINE u64 stp_bare_plus(u64 address, s64 distance)
{
	return address ? address + distance : 0;
}

/* Sets what is to be found, unless it finds no way out. */
enum stp_bare_exit stp_bare_follow(struct stp_bare_frame *frame);

/* For an address in code.  One that cannot be read counts as following a call. */
enum stp_call_kind stp_bare_call_before(const struct stp_bare_frame *frame, u64 address);

/* What call the word in a slot would return from, if any. */
typedef enum stp_call_kind stp_bare_judge(void *data, u64 slot);

/* Is given each frame of the kernel's stack, until it returns 0. */
typedef _Bool stp_frame_taker(void *data, unsigned long address, _Bool after_call);

#endif
