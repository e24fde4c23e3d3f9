/* Breakpoints on the places that calls return to.  They are for calls that jump to code which the
 * translator could not follow, and are set as each place is first met. */
#ifndef STP_PROVIDERS_USER_RETURN_PLACES_H
#define STP_PROVIDERS_USER_RETURN_PLACES_H

#include <linux/types.h>

#include "stp_site.h"

struct pt_regs;

/* Whether the current process now has a step STP_USER_RETURNED at `address`, for the site's file.
 * Context: the probed thread; it may sleep. */
bool stp_watch_return_place(const struct stp_site *site, struct pt_regs *regs, u64 address);

/* Takes them out of files that have been written over.  Context: a round of the lookout. */
void stp_return_places_review(void);

/* Waits for their last hits.  Context: a part's hooks, once nothing can call the above. */
void stp_return_places_disarm(void);

#endif
