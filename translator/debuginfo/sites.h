/* Making sites, and the specs that choose them.  Private to this folder. */
#ifndef DEBUGINFO_SITES_H
#define DEBUGINFO_SITES_H

#include "translator/debuginfo/dwarf.h"
#include "translator/debuginfo/spec.h"
#include "translator/debuginfo/symbols.h"

/* A glob may leave out leading folders. */
bool file_matches(const char *glob, const char *path);

/* NULL if the address cannot be found at run time. */
struct dbg_site *site_new(struct object *o, enum dbg_site_kind kind, uint64_t address);

struct dbg_site *site_of_copy(struct object *o, const struct function_copy *copy); /* or NULL */

/* See DBG_FIND_SKIP_PROLOGUE. */
void site_skip_prologue(struct dbg_site *site);

/* Sorts by address, and keeps one site of each kind and name at each. */
void sites_sort(dbg_site_list *sites);

/* Beside enum dbg_find: also the copies that are COPY_TAIL. */
#define FIND_TAILS (1U << 16)

/* The entries, inlined copies and pieces that fit the spec's name and file, whatever its lines. */
dbg_site_list sites_matching(struct object *o, const struct spec *spec, unsigned find);
const char *why_no_function(struct object *o, const struct spec *spec, unsigned find);

#endif
