/* Whether another user could change what a path leads to.  Root loads modules from the cache and
 * from temporary folders, so neither may be in such a place. */
#ifndef COMMON_FILES_EXPOSURE_H
#define COMMON_FILES_EXPOSURE_H

#include "common/base/arena.h"

/* Each returns the first folder or link on the way to `folder`, itself included, that another user
 * owns or can write to; or NULL.  What does not exist yet is judged by the folder above it.
 *
 * A sticky folder keeps others from what we made there, but lets them take a name before we do.  So
 * one may be on the way to either, but may be the end of it only for exposed_for_new_names(). */
const char *exposed_part(struct arena *arena, const char *folder);
const char *exposed_for_new_names(struct arena *arena, const char *folder);

#endif
