/* The general ways to do what quick.c does in the usual cases.  A module's C has one of each for
 * each array and each record; here they take the keys or the fields as a list. */
#ifndef STP_BPF_LOOKUPS_H
#define STP_BPF_LOOKUPS_H

#include "bpf/library.h"
#include "stp_map.h"

u64 stp_hash_text(u64 hash, const char *text);
s64 stp_same_text_as(const char *stored, const char *text);

void stp_add_sample(s64 *stat, const struct stp_stat_layout *layout, s64 value);

/* Returns the end of the copy, which is past its NUL. */
char *stp_put_text(char *at, const char *text);

#endif
