/* Lets exceptions pass through calls whose return address a probe has replaced.
 *
 * An unwinder cannot get past the kernel's trampoline, and ends the program.  So the addresses are
 * put back when an exception is thrown, and replaced again, in the calls that are left, when it is
 * caught. */
#ifndef STP_PROVIDERS_USER_UNWINDER_H
#define STP_PROVIDERS_USER_UNWINDER_H

#include "providers/thread_store.h"
#include "stp_site.h"

struct pt_regs;

/* Makes a site, with no handler, for each place that the return sites name in their text.  The
 * caller frees them with stp_free().  Returns how many, or a negative errno.
 * Context: a part's hooks. */
int stp_unwinder_sites(const struct stp_site *sites, u32 count, struct stp_site **made);

/* The work of such a site.  It keeps a word in `store` for each call, under keys whose top 17 bits
 * are set.  Context: the probed thread; it may sleep. */
void stp_unwinder_hit(const struct stp_site *site, struct pt_regs *regs,
		      struct stp_thread_store *store);

#endif
