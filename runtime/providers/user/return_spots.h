/* Breakpoints on the spots that calls return to.  They are for calls that jump to code which the
 * translator could not follow, and are set as each spot is first met. */
#ifndef STP_PROVIDERS_USER_RETURN_SPOTS_H
#define STP_PROVIDERS_USER_RETURN_SPOTS_H

#include "compat/basics.h"
#include "stp_site.h"

/* Gives the current process a step STP_USER_RETURNED at `address`, for the site's file.  Returns
 * NULL if it cannot, and else where it will say whether that was done before the thread went on.
 * Context: the probed thread; in a module it may sleep. */
const bool *stp_watch_return_spot(const struct stp_site *site, const u64 *regs, u64 address);

/* Takes them out of files that have been written over.  Context: a round of the lookout. */
void stp_return_spots_review(void);

/* Waits for their last hits.  Context: a part's hooks, once nothing can call the above. */
void stp_return_spots_disarm(void);

#endif
