/* remote_id() and remote_uri(): tapsets/system.stp. */
#include "compat/basics.h"
#include "data/result.h"
#include "stp_operations.h"
#include "stp_remote.h"

static struct stp_remote remote;
static int is_remote;

STP_OPERATION(s64, stp_remote_id, struct stp_context *c)
{
	return is_remote ? remote.id : -1;
}

STP_OPERATION(const char *, stp_remote_uri, struct stp_context *c, char *out)
{
	return result_prefix(out, remote.host, sizeof(remote.host));
}

static int receive_remote(const void *data, u32 size)
{
	if (size != sizeof(remote))
		return -EINVAL;
	__builtin_memcpy(&remote, data, sizeof(remote));
	is_remote = 1;
	return 0;
}

STP_PART(remote) = {
	.name = "remote",
	.receive = receive_remote,
};
