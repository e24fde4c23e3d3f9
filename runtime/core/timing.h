/* What is kept of each site's hits, under -t and --monitor. */
#ifndef STP_CORE_TIMING_H
#define STP_CORE_TIMING_H

#include "stp_site.h"

struct stp_site_timing {
	u64 hits, cycles, least, most;
	u64 is_off;
};

/* NULL for a site of no part's.  Context: any. */
struct stp_site_timing *stp_timing_of(const struct stp_site *site);

#endif
