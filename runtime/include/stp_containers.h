/* The part "containers": the loader tells it which container each cgroup is in. */
#ifndef STP_CONTAINERS_H
#define STP_CONTAINERS_H

#include "stp_types.h"

#define STP_CONTAINER_BITS 11
#define STP_MOST_CONTAINERS (1 << STP_CONTAINER_BITS)

/* A cgroup has one of the STP_CONTAINER_REACH slots from its id modulo STP_CONTAINER_SLOTS on, with
 * no 0 before it.  A slot has the id, then a bit for --container and --pod, and then a container's
 * number. */
#define STP_CONTAINER_SLOTS 8192
#define STP_CONTAINER_REACH 32
#define STP_CONTAINER_ID_SHIFT (STP_CONTAINER_BITS + 1)
#define STP_CONTAINER_IS_CHOSEN STP_MOST_CONTAINERS
#define STP_CONTAINER_GONE 1

/* In place of a descriptor, for the part "cgroup_scope": the chosen containers are the scope. */
#define STP_SCOPE_BY_NAME (-1)

struct stp_container {
	char name[96];
	char pod[160]; /* NAMESPACE/NAME, or "" */
};

/* An upload.  The container's names are set too, if it has any. */
struct stp_container_note {
	u64 slot, value;
	struct stp_container container;
};

extern int stp_containers_are_known; /* a hint: there has been one */

/* The first gives NULL for a cgroup that is in none.  Context: a handler. */
const struct stp_container *stp_container_of(u64 cgroup);
int stp_container_was_chosen(u64 cgroup);

#endif
