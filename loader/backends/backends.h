/* The back ends that the loader has. */
#ifndef LOADER_BACKENDS_BACKENDS_H
#define LOADER_BACKENDS_BACKENDS_H

#include "loader/program/backend.h"

/* Goes by a file's suffix.  A name with none that is known is a kernel module's. */
const struct backend *backend_for(const char *path);

#endif
