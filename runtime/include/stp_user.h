/* What the sites of process probes mean, beyond stp_at.h.  The translator, the loader and the
 * runtime all include this. */
#ifndef STP_USER_H
#define STP_USER_H

#include "stp_site.h"

/* What a struct stp_user_step does.  Steps at the same instruction are taken in this order.
 * docs/programs.md explains why. */
enum stp_user_role {
	/* A function with return steps is entered.  Unless that is by a jump that landed between
	 * `landing` and here, this is a new call, and those on record in its frame are over. */
	STP_USER_ARRIVE,
	/* The site's handler runs, or for a return site the call goes on record; but not after a
	 * repeat that landed between `landing` and here.  This is each site's first step.  It may
	 * be past the site's offset, and then `operand` has a bit for each slot changed since. */
	STP_USER_HIT,
	STP_USER_JUMP,	 /* a tail call to `landing`, on the condition in `operand` */
	STP_USER_REPEAT, /* the same, for a jump that is no call */
	/* Code with no return steps may take over, so the spot that it returns to gets one.
	 * `operand`, unless it is 0, and the displacement in `landing` say where it goes. */
	STP_USER_LEAVE,
	/* setjmp() is entered.  The spot that it returns to gets a step, since a longjmp() there
	 * ends the calls below. */
	STP_USER_SETJMP,
	STP_USER_RETURN,   /* a return instruction, which also pops `operand` bytes */
	STP_USER_RETURNED, /* the spot returned to; only the runtime makes these */
};

/* A register that holds less is not taken for a pointer whose page should be brought in. */
#define STP_LEAST_POINTER 65536

/* The slots of struct pt_regs that no longer hold what they did at a uprobe's own spot. */
STP_INLINE u64 stp_user_lost_slots(const struct stp_site *site)
{
	return site->at.uprobe.steps->operand;
}

/* A process id, or the file that is its program, or neither.  With no id, a run that has a target
 * takes only that process and its descendants. */
STP_INLINE s64 stp_user_process(u32 pid, u32 program)
{
	return (s64)((u64)program << 32 | pid);
}

/* The loader uploads one of these to the part "user_files" for each file, in order. */
struct stp_user_file {
	u32 count; /* of all the files */
	s32 fd;
};

/* Then one of these for each path that leads to a file, and is to be followed.  After a file's
 * name, ".." is the folder that really holds it. */
struct stp_user_path {
	u32 file;
	s32 root; /* a descriptor of the folder that is its "/" */
	char text[];
};

#endif
