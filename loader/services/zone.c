/* Tells the module the local time zone, which the kernel does not know. */
#include "loader/services/table.h"
#include "stp_zone.h"

#include <stdio.h>
#include <time.h>

static bool upload_zone(struct session *session, void **state)
{
	struct stp_zone zone = { 0 };
	time_t now = time(NULL);
	struct tm local;

	(void)state;
	if (!localtime_r(&now, &local))
		return complain("cannot find the local time zone: %m");
	zone.seconds_west = -local.tm_gmtoff;
	snprintf(zone.name, sizeof(zone.name), "%s", local.tm_zone);
	return program_upload(&session->program, "zone", &zone, sizeof(zone)) ||
	       complain("cannot pass the time zone to module %s: %m", session->program.name);
}

const struct service zone_service = {
	.part = "zone",
	.is_set_up_once = true,
	.open = upload_zone,
};
