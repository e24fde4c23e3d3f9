/* A spot is one instruction with a breakpoint, and the steps that any site takes there. */
#ifndef STP_PROVIDERS_USER_SPOTS_H
#define STP_PROVIDERS_USER_SPOTS_H

#include <linux/types.h>

#include "stp_user.h"

struct inode;
struct pt_regs;
struct task_struct;

struct stp_duty {
	const struct stp_site *site;
	const struct stp_user_step *step;
};

struct stp_spot {
	u32 file; /* of its sites, numbered as in stp_at.h */
	u32 count;
	const struct stp_duty *duties; /* in the order that they are done */
	u64 offset, semaphore;
	const struct inode *program; /* if set, only processes that run this are wanted */
	bool has_hits;		     /* some step is STP_USER_HIT */
	bool is_plain;		     /* every step is, and is all that its site has */
	bool in_go;
};

/* Gathers the sites' steps.  Returns how many spots they make, or a negative errno.  The caller
 * frees *spots with stp_free().  Context: a part's hooks. */
int stp_spots_make(const struct stp_site *sites, u32 count, struct stp_spot **spots);

/* Context: as for stp_user_wants(). */
bool stp_spot_wants(const struct stp_spot *spot, struct task_struct *task);

/* What tells one program from another, for stp_spot.program.  Context: the same. */
const struct inode *stp_program_of(struct task_struct *task);

/* Does the duties; in uprobe.c.  Context: the probed thread; it may sleep. */
void stp_spot_hit(const struct stp_spot *spot, struct pt_regs *regs);

#endif
