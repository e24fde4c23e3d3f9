/* What is done with the spots of stp_spots.h. */
#ifndef STP_PROVIDERS_USER_SPOTS_H
#define STP_PROVIDERS_USER_SPOTS_H

#include "compat/basics.h"
#include "stp_spots.h"

struct inode;
struct task_struct;

/* Gathers the sites' steps.  Returns how many spots they make, or a negative errno.  The caller
 * frees *spots with stp_free().  Context: a part's hooks. */
int stp_spots_make(const struct stp_site *sites, u32 count, struct stp_spot **spots);

/* Context: as for stp_user_wants(). */
bool stp_spot_wants(const struct stp_spot *spot, struct task_struct *task);

/* What tells one program from another, for stp_spot.program.  Context: the same. */
const struct inode *stp_program_of(struct task_struct *task);

/* Does the duties; in steps.c.  `regs` is a struct pt_regs. */
void stp_spot_hit(const struct stp_spot *spot, u64 *regs);

#endif
