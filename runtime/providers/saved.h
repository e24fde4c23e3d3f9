/* The data that return sites keep from a function's entry.  Each site with an entry handler has
 * a share: a word that says whether that handler has run, and then its saved_size bytes. */
#ifndef STP_PROVIDERS_SAVED_H
#define STP_PROVIDERS_SAVED_H

#include "core/hit.h"

static inline u32 stp_saved_share(const struct stp_site *site)
{
	return site->entry ? sizeof(u64) + round_up(site->saved_size, 8) : 0;
}

/* Each runs one site's half, and returns the next site's share.  Context: as for stp_hit(). */

STP_INLINE u64 *stp_run_entry_half(const struct stp_site *site, void *regs, const u64 *args,
				   u64 *share)
{
	if (!site->entry)
		return share;
	*share = 0;
	*share = stp_hit(site, site->entry, regs, args, share + 1);
	return share + stp_saved_share(site) / sizeof(u64);
}

/* `share` is NULL if the entry was not seen.  A handler whose @entry values were never set does
 * not run: either the call began before the script did, or its entry has been counted as skipped.
 */
STP_INLINE u64 *stp_run_return_half(const struct stp_site *site, void *regs, const u64 *args,
				    u64 *share)
{
	u64 *saved = NULL;

	if (site->entry) {
		u64 *own = share;

		if (!share)
			return NULL;
		share += stp_saved_share(site) / sizeof(u64);
		if (!*own)
			return share;
		saved = own + 1;
	}
	stp_hit(site, site->handler, regs, args, saved);
	return share;
}

#endif
