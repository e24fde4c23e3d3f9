/* Runs the handlers of a procfs file, however that is made.  Context: as for stp_hit(). */
#ifndef STP_PROVIDERS_PROCFS_VALUE_H
#define STP_PROVIDERS_PROCFS_VALUE_H

#include "compat/basics.h"
#include "stp_procfs.h"
#include "stp_site.h"

extern const struct stp_site *stp_procfs_first, *stp_procfs_end;

static inline bool stp_procfs_is_for(const struct stp_site *site, const char *path, bool writes)
{
	return site->at.procfs.writes == writes && !strcmp(site->at.procfs.path, path);
}

/* Returns -EIO if one of them failed.  For a read, it empties the value first. */
int stp_procfs_run(const char *path, bool writes, struct stp_procfs_value *value);

/* The part's open(). */
int stp_procfs_open(const struct stp_site *sites, u32 count);

#endif
