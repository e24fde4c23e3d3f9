/* $value in a procfs probe, which handlers get as c->args[0].  The loader of a BPF object shares
 * it. */
#ifndef STP_PROCFS_H
#define STP_PROCFS_H

#include "stp_types.h"

struct stp_procfs_value {
	u32 length, size; /* the size counts the NUL */
	u32 cut;
	u32 site; /* only in BPF: the number of any site with the file's path and direction */
	char text[];
};

#endif
