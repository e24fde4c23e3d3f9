/* Copies of the script's globals, for the loader.  See STP_IOCTL_SNAPSHOT. */
#ifndef STP_SNAPSHOT_H
#define STP_SNAPSHOT_H

#include "stp_map.h"

/* The nth is the nth "global" entry of the manifest. */
struct stp_global {
	struct stp_map *map; /* of an array; the rest is for a scalar */
	void *value;
	const struct stp_stat_layout *stat;
	u64 shares_offset; /* if split: where its shares lie in each context's own[] */
	u8 is_string, is_split;
};

struct stp_snapshot;

/* Fills in `data` and the request's results.  It stops once it has touched so many cache lines. */
void stp_copy_globals(struct stp_snapshot *request, const u8 *wanted, char *data, u32 most_lines);

/* Context: process, between the begin probes and the end probes.  Returns a negative errno. */
int stp_take_snapshot(struct stp_snapshot *request);

#endif
