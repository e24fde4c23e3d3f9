/* Puts the kernel's uprobes on spots, in the processes that want them.  Context: process, and
 * never inside a uprobe's handler, where the kernel holds what these need. */
#ifndef STP_PROVIDERS_USER_BREAKPOINTS_H
#define STP_PROVIDERS_USER_BREAKPOINTS_H

#include "compat/uprobes.h"
#include "providers/user/spots.h"

/* One spot in one inode.  A zeroed struct is not set. */
struct stp_breakpoint {
	struct uprobe_consumer consumer;
	const struct stp_spot *spot;
	struct inode *inode; /* while it is set */
	struct uprobe *handle;
};

/* Returns 0 or the kernel's error.  The caller keeps the inode alive. */
int stp_breakpoint_set(struct stp_breakpoint *breakpoint, const struct stp_spot *spot,
		       struct inode *inode);

/* Its hits are over once stp_uprobes_wait() has returned too. */
void stp_breakpoint_clear(struct stp_breakpoint *breakpoint);

/* The same for all the script's spots, in the files that the loader passed and those that take
 * their place.  Disarming waits for the last hit. */
int stp_breakpoints_arm(const struct stp_spot *spots, u32 count);
void stp_breakpoints_disarm(void);

#endif
