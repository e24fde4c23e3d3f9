/* Tells builds of a program or library apart, whether or not they have been stripped. */
#ifndef STP_PROVIDERS_USER_BUILD_SUM_H
#define STP_PROVIDERS_USER_BUILD_SUM_H

#include <linux/types.h>

struct file;

/* Context, for both: process; they read the file. */

/* A hash of the layout and the build id, or for want of one, of all that is loaded.  It is 0 for a
 * file that is not ELF, or is cut short. */
u64 stp_build_sum(struct file *file);

/* Adds bytes of the file to a sum.  A sum of 0 stays so, and is what a failure gives. */
u64 stp_sum_bytes(u64 sum, struct file *file, loff_t offset, u64 length);

#endif
