/* Which host of a --remote run this is.  The loader uploads it before begin probes run, if the
 * module has the part "remote".  Part of the module protocol. */
#ifndef STP_REMOTE_H
#define STP_REMOTE_H

#include "stp_types.h"

struct stp_remote {
	s64 id;
	char host[512];
};

#endif
