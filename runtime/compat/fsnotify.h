/* Notices of changes to files. */
#ifndef STP_COMPAT_FSNOTIFY_H
#define STP_COMPAT_FSNOTIFY_H

#include <linux/fsnotify_backend.h>

#include "compat/compat.h"

#ifndef HAVE_FSNOTIFY_GROUP_FLAGS
#define fsnotify_alloc_group(operations, flags) fsnotify_alloc_group(operations)
#endif

#endif
