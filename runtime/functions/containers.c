/* tapsets/container.stp. */
#include "compat/basics.h"
#include "data/result.h"
#include "stp_containers.h"
#include "stp_operations.h"

STP_OPERATION(s64, stp_container_is_chosen, struct stp_context *c, s64 cgroup)
{
	return stp_container_was_chosen(cgroup);
}

STP_OPERATION(const char *, stp_container_text, struct stp_context *c, char *out, s64 cgroup,
	      s64 of_pod)
{
	const struct stp_container *it = stp_container_of(cgroup);

	return !it ? result_empty(out) : result_text(out, of_pod ? it->pod : it->name);
}

STP_OPERATION(s64, stp_has_containers, struct stp_context *c)
{
	return READ_ONCE(stp_containers_are_known);
}
