/* Tells the module which host of a --remote run it is on. */
#include "loader/services/remote_id.h"
#include "loader/services/table.h"
#include "stp_remote.h"

#include <stdio.h>
#include <stdlib.h>

static bool upload_identity(struct session *session, void **state)
{
	const char *number = getenv(REMOTE_ID_VARIABLE), *host = getenv(REMOTE_HOST_VARIABLE);
	struct stp_remote remote = { 0 };
	int64_t id;

	(void)state;
	if (!number || !host || !parse_integer(number, &id))
		return true;
	remote.id = id;
	snprintf(remote.host, sizeof(remote.host), "%s", host);
	return program_upload(&session->program, "remote", &remote, sizeof(remote)) ||
	       complain("cannot pass the host's name to module %s: %m", session->program.name);
}

const struct service remote_service = { .part = "remote", .open = upload_identity };
