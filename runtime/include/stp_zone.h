/* The local time zone, which the loader uploads before begin probes run if the module has the part
 * "zone".  Part of the module protocol. */
#ifndef STP_ZONE_H
#define STP_ZONE_H

#include "stp_types.h"

struct stp_zone {
	s64 seconds_west; /* of UTC */
	char name[32];
};

#endif
