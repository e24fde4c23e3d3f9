/* What tells a command which host of a --remote run it is on, in its environment. */
#ifndef LOADER_SERVICES_REMOTE_ID_H
#define LOADER_SERVICES_REMOTE_ID_H

#define REMOTE_ID_VARIABLE "SPILE_REMOTE_ID"
#define REMOTE_HOST_VARIABLE "SPILE_REMOTE_HOST"

#endif
